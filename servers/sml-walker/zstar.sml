(* The text encoding of z*, as a hosted program needs it. Strings are UTF-8 bytes.
   The host has checked all input and written it canonically (ROUTE-9), so the reader has no faults to report. *)

signature ZSTAR =
sig
  eqtype player

  datatype event = Hello of string | Chat of {text : string, channel : int} | Control of {id : int, value : int} | Bye
  datatype audience = Everyone | Only of player
  datatype value = Int of int | Float of real | Floats of real list | Text of string
  type message = audience * string * value list

  (* The events of the whole messages in the input, and the rest of it. Other messages are skipped (ROUTE-27). *)
  val decode : string -> (player * event) list * string
  val encode : message -> string

  (* A player's line for everyone, in as many messages as keep each within the size limit (CONN-39). *)
  val chat : {name : string, text : string} -> message list

  val countCharacters : string -> int
  val takeCharacters : string * int -> string
end

structure Zstar :> ZSTAR =
struct
  type player = string

  datatype event = Hello of string | Chat of {text : string, channel : int} | Control of {id : int, value : int} | Bye
  datatype audience = Everyone | Only of player
  datatype value = Int of int | Float of real | Floats of real list | Text of string
  type message = audience * string * value list

  val maxMessageBytes = 65536

  fun startsCharacter byte = ord byte div 64 <> 2

  val countCharacters = CharVector.foldl (fn (byte, count) => if startsCharacter byte then count + 1 else count) 0

  fun takeCharacters (text, count) =
    let
      fun cut (at, left) =
        if at = size text then at
        else if not (startsCharacter (String.sub (text, at))) then cut (at + 1, left)
        else if left = 0 then at
        else cut (at + 1, left - 1)
    in
      String.substring (text, 0, cut (0, count))
    end

  (* A host escapes nothing past U+FFFF (ROUTE-10). *)
  fun utf8 code =
    (implode o map chr)
      (if code < 0x80 then [code]
       else if code < 0x800 then [0xC0 + code div 64, 0x80 + code mod 64]
       else [0xE0 + code div 4096, 0x80 + code div 64 mod 64, 0x80 + code mod 64])

  fun unescape #"b" = "\b"
    | unescape #"f" = "\f"
    | unescape #"n" = "\n"
    | unescape #"r" = "\r"
    | unescape #"t" = "\t"
    | unescape other = str other

  fun readString line =
    let
      fun hex digits = getOpt (StringCvt.scanString (Int.scan StringCvt.HEX) (implode digits), 0xFFFD)
      fun unquote (#"\\" :: #"u" :: a :: b :: c :: d :: rest, done) = unquote (rest, utf8 (hex [a, b, c, d]) :: done)
        | unquote (#"\\" :: letter :: rest, done) = unquote (rest, unescape letter :: done)
        | unquote (#"\"" :: _, done) = done
        | unquote (byte :: rest, done) = unquote (rest, str byte :: done)
        | unquote ([], done) = done
    in
      if String.isPrefix "\"" line then concat (rev (unquote (tl (explode line), []))) else line
    end

  fun readEvent ("hello", name :: _) = SOME (Hello (readString name))
    | readEvent ("bye", _) = SOME Bye
    | readEvent ("chatMSG", [text, channel]) =
        Option.map (fn channel => Chat {text = readString text, channel = channel}) (Int.fromString channel)
    | readEvent ("control", [id, value]) =
        (case (Int.fromString id, Int.fromString value) of
           (SOME id, SOME value) => SOME (Control {id = id, value = value})
         | _ => NONE)
    | readEvent _ = NONE

  fun readMessage text =
    case String.tokens (fn byte => byte = #"\n") text of
      [] => NONE
    | header :: lines =>
        case String.tokens Char.isSpace header of
          "0" :: _ => NONE (* the host itself is no player *)
        | address :: port :: name :: _ =>
            Option.map (fn event => (address ^ " " ^ port, event)) (readEvent (name, lines))
        | _ => NONE

  fun decode input =
    let
      fun split (rest, texts) =
        let
          val (text, after) = Substring.position "\n\n" rest
        in
          if Substring.isEmpty after then (List.mapPartial readMessage (rev texts), Substring.string rest)
          else split (Substring.triml 2 after, Substring.string text :: texts)
        end
    in
      split (Substring.full input, [])
    end

  fun escape #"\"" = "\\\""
    | escape #"\\" = "\\\\"
    | escape byte =
        if byte < #" " then "\\u" ^ StringCvt.padLeft #"0" 4 (Int.fmt StringCvt.HEX (ord byte)) else str byte

  (* Every string is quoted, which a host takes (ROUTE-25), so that none can forge a message. *)
  fun writeString text = "\"" ^ String.translate escape text ^ "\""

  val withMinus = String.map (fn #"~" => #"-" | other => other)
  val writeFloat = withMinus o Real.fmt (StringCvt.FIX (SOME 3))

  fun item (Int _) = "i"
    | item (Float _) = "f"
    | item (Floats numbers) = "[" ^ Int.toString (length numbers) ^ "f"
    | item (Text _) = "s"

  fun lines (Int number) = [withMinus (Int.toString number)]
    | lines (Float number) = [writeFloat number]
    | lines (Floats numbers) = map writeFloat numbers
    | lines (Text text) = [writeString text]

  fun encode (audience, name, values) =
    let
      val pair = case audience of Everyone => "0 0" | Only player => player
      val header = String.concatWith " " [pair, name, concat (map item values)]
    in
      String.concatWith "\n" (header :: List.concat (map lines values)) ^ "\n\n"
    end

  fun chat {name, text} =
    let
      val message = (Everyone, "chatMSG", [Text (name ^ ": " ^ text), Int 0])
    in
      if size (encode message) <= maxMessageBytes then [message]
      else
        let
          val half = takeCharacters (text, countCharacters text div 2)
        in
          chat {name = name, text = half} @ chat {name = name, text = String.extract (text, size half, NONE)}
        end
    end
end
