#!/bin/sh
# Tests uptime.sh through its pipes. Usage: sh test.sh [SHELL]
# shellcheck disable=SC2016 # the hostile strings are meant literally

set -u
shell=${1:-sh}
cd "$(dirname "$0")" || exit 1
scratch=$(mktemp -d) || exit 1
trap 'rm -r "$scratch"' EXIT
export UPTIME_FILE="$scratch/uptime"
failures=0

message() { printf '%s\n' "$@" ''; }
hello() { message "$1 0 hello s[*s" "$2" 1 version=1; }
say() { message "$1 0 chatMSG si" "$2" "${3:-0}"; }

# Runs the clock, and keeps each of its messages as one line with | between the parts.
run() {
  "$shell" uptime.sh >"$scratch/raw"
  echo "status $?" >"$scratch/output"
  awk '$0 == "" { print message; message = ""; next } { message = message $0 "|" }' "$scratch/raw" >>"$scratch/output"
}

# expect DESCRIPTION TEXT [COUNT]: that many messages hold the text.
expect() {
  count=$(grep -cF -e "$2" "$scratch/output")
  if [ "$count" -ne "${3:-1}" ]; then
    echo "FAIL $1: found $count times"
    failures=$((failures + 1))
  fi
}

echo '115749.52 1.00' >"$UPTIME_FILE"
{
  hello 1 '$(id) %s *'
  hello 11 bob
  hello 2 "$(printf '%0100d' 0)"
  message '1 0 game.empty'
  message '1 0 game.forged ss' '1 0 chatMSG si' forged
  say 1 '`id` %n 🙂'
  say 11 '"x\u000a\u000a0 0 primary s"'
  say 11 '""'
  say 2 hi
  say 11 secret 7
  say 11 "$(printf '%065500d' 0)"
  message '1 0 bye s' '""'
  say 1 ghost
  say 11 last
} | run
expect 'the end of the input' 'status 0'
expect days '|5|1 day|'
expect hours '|199|08|'
expect minutes '|299|09|'
expect seconds '|399|09|'
expect 'lit seconds' '|0.25|0.85|1|1|0.4|' 9
expect 'plain chat' '0 0 chatMSG si|$(id) %s *: `id` %n 🙂|0|'
expect 'quoted chat' '0 0 chatMSG si|"bob: x\u000a\u000a0 0 primary s"|0|'
expect 'empty chat' '|"bob: "|0|'
expect 'a long name' '|player 2: hi|'
expect 'another channel, and too long a line' '11 0 error ss|not-allowed|' 2
expect 'a player stays when another leaves' '|bob: last|'
expect 'no other chat' chatMSG 5

# The day turns while long lines are passed on.
echo '86399.00 1.00' >"$UPTIME_FILE"
long=$(printf '%060000d' 0)
{
  hello 1 ada
  sent=0
  until [ "$sent" -ge 500 ] || { [ "$sent" -gt 2 ] && grep -q '^1 day$' "$scratch/raw"; }; do
    say 1 "$long"
    sent=$((sent + 1))
    [ "$sent" -ne 2 ] || { echo '86400.00 1.00' >"$scratch/next" && mv "$scratch/next" "$UPTIME_FILE"; }
  done
  echo "$sent" >"$scratch/sent"
  sleep 1
} | run
expect 'a tick' '|5|1 day|'
expect 'the rings empty' '|0.16|0.19|0.3|' $((144 + 23 + 59 + 59))
expect 'whole lines' "0 0 chatMSG si|ada: $long|0|" "$(cat "$scratch/sent")"

rm "$UPTIME_FILE"
run </dev/null
expect 'no uptime file' '|SCRIPT UP|'
expect 'no input' 'status 0'

[ "$failures" -eq 0 ] && echo "all passed in $shell"
