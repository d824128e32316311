# guess.sh: the first player to name the number wins the round
send() { printf '%s\n' "$@" ""; }                  # a header, one value a line, an empty line
say() { send "$1 chatMSG si" "$2" 0; }
show() {                                           # the host keeps a scene for late joiners
  send "0 0 hudText is[2ff" 1 "Guess from $low to $high" 0.5 0.25 0.09
  send "0 0 objectMove ii[3ff" 2 1 $((low + high - 101)) -15 -140 0.5
  send "0 0 objectScale i[3ff" 2 $((2 * (high - low + 1))) 14 14 0.5
}
deal() { low=1 high=100 secret=$(($(od -An -N2 -tu2 /dev/urandom) % 100 + 1)); }
send "0 0 meshShape is" 1 box; send "0 0 sky [3f" 0 0.1 0.2; send "0 0 objectColor i[4f" 2 1 0.7 0.1 1
send "0 0 object ii[3f" 1 1 0 -15 -140; send "0 0 objectScale i[3f" 1 210 2 2; deal; show
while read -r address port message _; do
  IFS= read -r text; channel=; [ -z "$text" ] || IFS= read -r channel # the first two values,
  rest=$channel; while [ -n "$rest" ]; do IFS= read -r rest; done     # and on to the empty line
  [ "$message" = hello ] && eval "name_$address=\$text"
  eval "name=\$name_$address"                      # the host writes $address, and it is digits
  case $message:$channel:${#text} in chatMSG:[!0]* | chatMSG:0:?????*) continue ;; esac # no channels, no essays
  case $message:$text in
    hello:*) say "0 0" "$name is here. Guess from $low to $high" ;;
    bye:*) say "0 0" "$name has left"; unset "name_$address" ;;
    chatMSG:[1-9] | chatMSG:[1-9][0-9] | chatMSG:100)
      if [ "$text" = "$secret" ]; then say "0 0" "$name wins with $text"; deal
      elif [ "$text" -lt "$low" ] || [ "$text" -gt "$high" ]; then say "$address $port" "Not $text, surely"
      elif [ "$text" -lt "$secret" ]; then say "0 0" "$name: $text is too low"; low=$((text + 1))
      else say "0 0" "$name: $text is too high"; high=$((text - 1)); fi
      show ;;
    chatMSG:\"*) say "0 0" "\"$name: ${text#?}" ;;  # a quoted string stays quoted
    chatMSG:*) say "0 0" "$name: $text" ;;
  esac
done
