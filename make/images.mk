TAG ?= $(VERSION)
REGISTRY ?=
PROVIDERS ?=
IMAGE_PREFIX = $(if $(REGISTRY),$(REGISTRY:/=)/)quayline
IMAGE_TARGETS := $(addprefix image-,$(STEPS) airflow)

# The default tag is also `latest`, so that `docker run quayline/process` works.
BUILD = docker build $(BUILD_FLAGS) --tag $(IMAGE_PREFIX)/$(1):$(TAG) \
  $(if $(filter $(VERSION),$(TAG)),--tag quayline/$(1):latest)

.PHONY: images push $(IMAGE_TARGETS)

images: $(IMAGE_TARGETS) ## Build the step images and Airflow's; REGISTRY= and TAG= name them

$(addprefix image-,$(STEPS)): image-%:
	$(call BUILD,$*) --file images/$*/Dockerfile .

image-airflow:
	$(call BUILD,airflow) --file airflow/Dockerfile \
	  --build-arg REGISTRY='$(REGISTRY)' --build-arg TAG='$(TAG)' --build-arg PROVIDERS='$(strip $(PROVIDERS))' .

push: ## Build the images and push them to REGISTRY=
	$(if $(REGISTRY),,$(error Name the registry: make push REGISTRY=registry.example.com/team))
	$(MAKE) images
	for image in $(STEPS) airflow; do docker push $(IMAGE_PREFIX)/$$image:$(TAG) || exit; done
