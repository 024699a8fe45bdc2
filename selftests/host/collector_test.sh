#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A real OpenTelemetry Collector takes a guest's recording, and exports what our reports show.
set -eu -o pipefail

cd "$(dirname "$0")/../.."
PATH=$PWD/build/x86_64/bin:$PATH
SERVICE=/system.slice/shop.service
CONTAINER=/kubepods/pod0f3c5e1a-7b2d-4c6e-9a10-5d8e7f6a4b3c/$(printf 'c0ffee42%.0s' {1..8})
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || :; rm -rf "$work"' EXIT

collector=$(selftests/vm/fetch-collector)
cp selftests/host/collector/guest.sh "$work"
make -s vm ARCH=x86_64 CPUS=1 APPEND=norandmaps TIMEOUT=900 SHARE="$work" \
	RUN="sh -e guest.sh $SERVICE $CONTAINER" >&2

cat >"$work/config.yaml" <<END
receivers:
  otlp:
    protocols:
      http:
        endpoint: 127.0.0.1:0
exporters:
  file:
    path: $work/exported.json
service:
  telemetry:
    metrics:
      level: none
  pipelines:
    profiles:
      receivers: [otlp]
      exporters: [file]
END
"$collector" --feature-gates=service.profilesSupport --config "$work/config.yaml" 2>"$work/log" &
until grep -q 'Everything is ready' "$work/log"; do
	kill -0 $! || { cat "$work/log"; exit 1; }
	sleep 0.1
done
address=$(ss -Hltnp | awk -v owner="pid=$!," 'index($0, owner) { print $4 }')
stackprof push --label 'rack=a "b", é' "otlp+http://$address" "$work/guest.data" >&2
kill $!
wait $!

python3 -B selftests/host/collector/compare.py "$work" "$SERVICE" "$CONTAINER"
