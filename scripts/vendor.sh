#!/usr/bin/env bash
# Copies the chart libraries, as published, from node_modules into the source, so that a build needs no Node.
# To upgrade one, change package.json and run `npm install` and then this. With --check, it only compares.
set -euo pipefail
cd "$(dirname "$0")/../node_modules"

vendor=../src/cli/formats/html/vendor
act="cp"
[[ ${1:-} != --check ]] || act="cmp"

for file in uplot/dist/{uPlot.iife.min.js,uPlot.min.css} d3/dist/d3.min.js d3-flame-graph/dist/d3-flamegraph.umd.min.js; do
  "$act" "$file" "$vendor/${file##*/}"
  "$act" "${file%%/*}/LICENSE" "$vendor/${file%%/*}.LICENSE"
done
