#!/usr/bin/env bash
# Usage: file_systems.sh SCENE CULEAK BUSY. Mounts a file system at ./mounted, and has BUSY keep its record there.
set -euo pipefail
scene=$1 culeak=$2 busy=$3 server='' program=''
trap 'kill -KILL $program $server 2>/dev/null || true' EXIT
mkdir mounted

eventually() {
  for _ in {1..3000}; do
    if "$@"; then return; fi
    sleep 0.01
  done
  echo "it never came about: $*" >&2
  exit 1
}

# FUSE stands for a network file system, and stopping its server for an outage.
mount_served() {
  mkdir served
  bindfs -f served mounted &
  server=$!
  eventually mountpoint -q mounted
}

has_record() { compgen -G 'mounted/records/*.culeak' >/dev/null; }
has_rounds() { (($(wc -l <rounds) >= $1)); }
await_rounds() { eventually has_rounds $(($(wc -l <rounds) + $1)); }

start() {
  "$@" "$busy" >rounds &
  program=$!
  eventually has_record
  await_rounds 10
}

start_preloaded() { start env LD_PRELOAD="$("$culeak" lib)" CULEAK_REPORT=none; }

report() {
  tail -n 1 rounds >"$1.rounds"
  "$culeak" report --format json -o "$1.json" mounted/records
}

stop() {
  touch stop
  wait "$program"
  program=''
  report exited
}

case $scene in
  stalled)
    mount_served
    start_preloaded
    kill -STOP "$server"
    # Has the kernel write out what is dirty, as it would within half a minute. That never ends while the server is away.
    sync &
    await_rounds 300
    kill -CONT "$server"
    report running
    stop
    ;;
  killed)
    mount_served
    start_preloaded
    kill -KILL "$program"
    wait "$program" || program=''
    report killed
    rm tmp/culeak-live-*/*
    "$culeak" report -o elsewhere.txt mounted/records
    ;;
  killed_under_run)
    mount_served
    start "$culeak" run --
    kill -KILL "$(basename mounted/records/*.culeak .culeak)"
    wait "$program" || program=''
    report killed
    ;;
  removed_afar)
    mount_served
    touch stop
    # With a network of its own, a process cannot reach the run's socket, as from another host.
    # shellcheck disable=SC2016
    "$culeak" run -- sh -c 'unshare --net "$0"; rm mounted/records/*.culeak; "$0"' "$busy"
    ;;
  full)
    truncate -s 128M disk
    mkfs.btrfs --quiet disk
    mount -o loop disk mounted
    start_preloaded
    for filler in 1 2 3; do
      sync -f mounted
      dd if=/dev/zero of=mounted/filler$filler bs=4k status=none 2>/dev/null || true
      await_rounds 100
    done
    stop
    ;;
esac
find tmp -name '*.culeak' >originals
