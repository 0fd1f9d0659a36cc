#!/bin/sh
# Usage: healthy.sh COMPONENT. The endpoint answers 200 even when a component is down, so read its body.
curl --fail --silent --noproxy '*' http://api-server:8080/api/v2/monitor/health |
  grep --quiet "\"$1\":{\"status\":\"healthy\""
