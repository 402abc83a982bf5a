#!/bin/bash
# watchdog.sh PID: reads a line for each call that the process starts, up to a line ".". A long
# call gets Ctrl-C, since a huge count of iterations is a fair request. If it ignores that, the
# process is killed. Limits are in processor time, so that a busy machine does not reach them.
readonly PID=$1 TIMED_OUT=128

# wait_for_line TICKS SECONDS: fails once the process has used the ticks, or the seconds have passed.
wait_for_line() {
  local fields used start="" deadline=$((SECONDS + $2))
  until read -r -t 0.03 line; do
    (($? > TIMED_OUT)) || exit 0
    read -r -a fields <"/proc/$PID/stat" || exit 0
    used=$((fields[13] + fields[14]))
    start=${start:-$used}
    ((used - start < $1 && SECONDS < deadline)) || return 1
  done
}

read -r line || exit 0
while [[ $line != . ]]; do
  wait_for_line 15 10 && continue
  kill -INT "$PID"
  wait_for_line 2000 120 && continue
  echo "the call ignored Ctrl-C" >&2
  kill -KILL "$PID"
  exit 1
done
