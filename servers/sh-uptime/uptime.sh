#!/bin/sh
# An uptime clock with chat. Run it as: zstar host -- sh uptime.sh
#
# `read` has no timeout, so a second process ticks. The two take turns at the output by a lock.

set -fu
export LC_ALL=C # lengths count bytes

uptime_file=${UPTIME_FILE:-/proc/uptime}
started=$(date +%s)
newline='
'
players= # a line for each: address, port and name

# send PAIR NAME SIGNATURE VALUE...
send() {
  printf '%s %s %s\n' "$1" "$2" "$3"
  shift 3
  printf '%s\n' "$@" ''
}

draw() { send '0 0' "$@"; }

# The lock is one line in a pipe: whoever has read it may write.
lock() { read -r _ <&3; }
unlock() { echo >&3; }

# The clock

# draw_ring FIRST_ID BARS RADIUS WIDTH LENGTH. Each bar hangs on a turned pivot, which saves the trigonometry.
draw_ring() {
  draw meshShape 'is[3f' "$1" box "$4" "$5" 0.2
  bar=0
  while [ "$bar" -lt "$2" ]; do
    id=$(($1 + bar)) pivot=$(($1 + bar + 1000))
    draw object 'ii[3f' "$pivot" -1 0 0 0
    draw objectRotation 'i[3f' "$pivot" 0 0 $((-360 * (bar + 1) / $2))
    draw object 'ii[3f' "$id" "$1" 0 "$3" 0
    draw objectParent ii "$id" "$pivot"
    dim "$id"
    bar=$((bar + 1))
  done
}

dim() {
  draw objectColor 'i[4ff' "$1" 0.16 0.19 0.3 1 0.6
  draw objectScale 'i[3ff' "$1" 1 0.6 1 0.6
}

# draw_text ID TEXT HEIGHT X Y RED GREEN BLUE
draw_text() {
  draw meshText isff "$1" "$2" "$3" 0.3
  draw object 'ii[3f' "$1" "$1" "$4" "$5" 0.3
  draw objectColor 'i[4f' "$1" "$6" "$7" "$8" 1
}

# draw_unit FIRST_ID OLD NEW X RED GREEN BLUE: the two digits and the ring of the hours, minutes or seconds.
draw_unit() {
  [ "$2" -ne "$3" ] || return 0
  draw_text $(($1 + 99)) "$(($3 / 10))$(($3 % 10))" 1.25 "$4" 0 "$5" "$6" "$7"
  bar=$(($2 < 0 ? 0 : $2))
  while [ "$bar" -lt "$3" ]; do
    draw objectColor 'i[4ff' $(($1 + bar)) "$5" "$6" "$7" 1 0.4
    draw objectScale 'i[3ff' $(($1 + bar)) 1 1 3 0.4
    bar=$((bar + 1))
  done
  while [ "$bar" -gt "$3" ]; do
    bar=$((bar - 1))
    dim $(($1 + bar))
  done
}

draw_stage() {
  draw sky '[3f' 0.02 0.03 0.07
  draw camera '[3f[3ff' 3.5 -2 20.5 5.5 9.7 0 48
  draw light 'is[3ff' 1 ambient 1 1 1 0.55
  draw light 'is[3ff[3f' 2 directional 1 1 1 0.65 -3 5 8
  draw meshShape 'is[3f' 1 cylinder 16 0.4 16
  draw object 'ii[3f' 1 1 0 0 -0.4
  draw objectRotation 'i[3f' 1 90 0 0
  draw objectColor 'i[4f' 1 0.07 0.09 0.17 1
  draw_text 2 "$1" 0.45 0 2.1 0.6 0.66 0.85
  draw_text 3 : 1 -1.45 0 0.6 0.66 0.85
  draw_text 4 : 1 1.45 0 0.6 0.66 0.85
  draw_ring 100 24 5.1 0.8 0.5
  draw_ring 200 60 6 0.36 0.65
  draw_ring 300 60 7.1 0.3 0.95
}

# Sets `now` to the seconds that the clock shows, and `caption` to what they count.
read_clock() {
  if [ -r "$uptime_file" ] && IFS='. ' read -r now _ <"$uptime_file"; then
    caption='MACHINE UP'
  else
    caption='SCRIPT UP'
    now=$(($(date +%s) - started))
    now=$((now < 0 ? 0 : now)) # the date can be set back
  fi
}

days=-1 hours=-1 minutes=-1 seconds=-1
draw_time() {
  if [ "$days" -ne $((now / 86400)) ]; then
    days=$((now / 86400)) plural=s
    [ "$days" -ne 1 ] || plural=
    draw_text 5 "$days day$plural" 0.75 0 -2.1 0.92 0.94 1
  fi
  draw_unit 100 "$hours" $((now / 3600 % 24)) -2.9 1 0.72 0.25
  draw_unit 200 "$minutes" $((now / 60 % 60)) 0 1 0.4 0.6
  draw_unit 300 "$seconds" $((now % 60)) 2.9 0.25 0.85 1
  hours=$((now / 3600 % 24)) minutes=$((now / 60 % 60)) seconds=$((now % 60))
}

tick() {
  # `wait` lets the trap run at once, where a plain `sleep` would hold it back.
  trap 'kill -s KILL "${!:-}" 2>/dev/null; wait 2>/dev/null; exit' TERM
  while kill -0 $$ 2>/dev/null; do
    sleep 1 &
    wait $!
    read_clock
    lock
    draw_time
    unlock
  done
}

# Chat. A player's text is only ever compared, measured, and given to printf as an argument.

# join PAIR NAME
join() {
  name=$2
  [ "${#name}" -le 96 ] || name= # CONN-40; cutting it could split a character
  case $name in '' | *[\"\\]*) name="player ${1%% *}" ;; esac
  players=$players$1' '$name$newline
}

# look_up PAIR: sets `name` to that player's, or to nothing, and `others` to the lines of everyone else.
look_up() {
  name='' others='' IFS=$newline
  for player in $players; do
    case $player in
      "$1 "*) name=${player#"$1 "} ;;
      *) others=$others$player$newline ;;
    esac
  done
  unset IFS
}

# chat PAIR TEXT CHANNEL. TEXT is a line of the text encoding, so it can be a quoted string.
chat() {
  look_up "$1"
  [ -n "$name" ] || return 0
  lock
  if [ "$3" != 0 ]; then
    send "$1" error ss not-allowed 'you are not in that channel' # CONN-28
  elif [ "${#2}" -gt 65400 ]; then
    send "$1" error ss not-allowed 'that line is too long to pass on' # CONN-39
  else
    case $2 in
      \"*) send '0 0' chatMSG si "\"$name: ${2#\"}" 0 ;;
      *) send '0 0' chatMSG si "$name: $2" 0 ;;
    esac
  fi
  unlock
}

serve() {
  while read -r address port message _; do
    first='' second=''
    while IFS= read -r line && [ -n "$line" ]; do
      if [ -z "$first" ]; then
        first=$line
      elif [ -z "$second" ]; then
        second=$line
      fi
    done
    case $message in
      hello) join "$address $port" "$first" ;;
      chatMSG) chat "$address $port" "$first" "$second" ;;
      bye) look_up "$address $port" && players=$others ;;
    esac
  done
}

pipe=${TMPDIR:-/tmp}/zstar-uptime.$$
mkfifo -m 600 "$pipe" || exit 1
exec 3<>"$pipe"
rm "$pipe"

read_clock
draw_stage "$caption"
draw_time
unlock

trap '' PIPE # a process that died with the lock would leave the other waiting
tick &
ticker=$!
trap 'kill "$ticker" 2>/dev/null; unlock; wait' EXIT
trap 'exit 1' HUP INT TERM
serve
lock # so that the ticker is not stopped inside a message
exit 0
