affinity: null
env:
  - {name: QUAYLINE_K8S_CLAIM_MODE, value: ReadWriteMany}
