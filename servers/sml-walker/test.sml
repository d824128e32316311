(* Run from this folder: poly --script test.sml *)

use "zstar.sml";
use "world.sml";
use "scene.sml";
use "game.sml";

fun message lines = String.concatWith "\n" lines ^ "\n\n"
fun hello (pair, name) = message [pair ^ " hello s[*s", name, "1", "version=1"]
fun say (pair, text, channel) = message [pair ^ " chatMSG si", text, channel]
fun control (pair, id, value) = message [pair ^ " control ii", id, value]
fun bye pair = message [pair ^ " bye s", "\"\""]
fun repeat (count, text) = concat (List.tabulate (count, fn _ => text))
fun events input = map #2 (#1 (Zstar.decode input))

(* The state after these inputs, and the replies to the last one, encoded. *)
fun play inputs =
  let
    fun receive (event, (state, _)) = Game.receive event state
    val (state, replies) = foldl receive Game.start (#1 (Zstar.decode (concat inputs)))
  in
    (state, map Zstar.encode replies)
  end

val replies = #2 o play
fun nextTick inputs = map Zstar.encode (#2 (Game.tick (#1 (play inputs))))
fun has prefix = List.exists (String.isPrefix prefix)
val ada = hello ("1 0", "ada")

fun walk (0, _) pose = pose
  | walk (ticks, controls as (turn, thrust)) pose =
      walk (ticks - 1, controls) (World.step {turn = turn, thrust = thrust, seconds = Game.tickSeconds} pose)

fun from (x, z) = {place = {x = x, z = z}, heading = 0.0}
fun near (x, z) (pose : World.pose) = World.distance (#place pose, {x = x, z = z}) < 0.01

(* Judged from the landmarks themselves, and not by World.isFree. *)
fun isClear place =
  World.distance (place, {x = 0.0, z = 0.0}) <= World.radius - World.walkerRadius
  andalso List.all (fn {centre, radius, ...} => World.distance (place, centre) >= radius + World.walkerRadius)
            World.landmarks

fun wander (0, _, _) = true
  | wander (ticks, seed, pose) =
      let
        val seed = if ticks mod 25 = 0 then (75 * seed + 74) mod 65537 else seed
        val next = walk (1, (real (seed mod 5 - 2) / 4.0, 1.0)) pose
      in
        isClear (#place next) andalso World.distance (#place pose, #place next) < 0.3
        andalso wander (ticks - 1, seed, next)
      end

val euro = "\226\130\172"

val tests =
  [("a message waits for its empty line", fn () => #2 (Zstar.decode (ada ^ "1 0 bye s\nx\n")) = "1 0 bye s\nx\n"),
   ("unknown messages are skipped", fn () =>
      events (message ["1 0 a.b"] ^ message ["1 0 a.c s", "1 0 bye s"] ^ ada) = [Zstar.Hello "ada"]),
   ("escapes are read", fn () =>
      events (say ("1 0", "\"\\u005c\\\"\\u0085\\u2028\\n\"", "-7"))
      = [Zstar.Chat {text = "\\\"\194\133\226\128\168\n", channel = ~7}]),
   ("numbers have a minus, and strings keep their tilde", fn () =>
      Zstar.encode (Zstar.Everyone, "t", [Zstar.Int ~1, Zstar.Floats [~1.5, 1E~9], Zstar.Text "~"])
      = "0 0 t i[2fs\n-1\n-1.500\n0.000\n\"~\"\n\n"),
   ("thrust walks towards -z", fn () => near (0.0, 5.0) (walk (20, (0.0, 1.0)) (from (0.0, 10.0)))),
   ("a positive turn goes right", fn () => #x (#place (walk (10, (1.0, 1.0)) (from (0.0, 10.0)))) > 0.5),
   ("the lighthouse stops a walker", fn () => near (0.0, ~11.55) (walk (400, (0.0, 1.0)) (from (0.0, 10.0)))),
   ("the shore stops a walker", fn () => near (0.0, 29.55) (walk (400, (0.0, ~1.0)) (from (0.0, 10.0)))),
   ("a walker slides round the lighthouse", fn () => #z (#place (walk (130, (0.0, 1.0)) (from (0.5, 10.0)))) < ~15.0),
   ("everyone starts in the clear", fn () => List.all (isClear o #place) (List.tabulate (100, World.start))),
   ("a long wander stays in the clear, without jumps", fn () => wander (100000, 1, World.start 0)),
   ("each player has a camera", fn () => has "2 7 cameraParent i\n1011\n" (replies [ada, hello ("2 7", "bob")])),
   ("a figure leaves with its player", fn () => has "0 0 objectRemove i\n1000\n" (replies [ada, bye "1 0"])),
   ("its ids are used again", fn () => has "2 0 cameraParent i\n1000\n" (replies [ada, bye "1 0", hello ("2 0", "b")])),
   ("a walker at rest costs nothing", fn () => null (nextTick [ada, control ("1 0", "9", "100")])),
   ("a control is clamped", fn () =>
      has "0 0 objectMove ii[3ffi\n1000\n-1\n0.000\n0.000\n11.250\n"
        (nextTick [ada, control ("1 0", "2", "-2147483648")])),
   ("chat forges nothing", fn () =>
      replies [ada, say ("1 0", "\"x\\u000a\\u000a0 0 primary s\"", "0")]
      = [say ("0 0", "\"ada: x\\u000A\\u000A0 0 primary s\"", "0")]),
   ("chat in another channel is refused", fn () =>
      map (String.isPrefix "1 0 error ss\n\"not-allowed\"") (replies [ada, say ("1 0", "hi", "3")]) = [true]),
   ("a player who has left cannot chat", fn () => null (replies [ada, bye "1 0", say ("1 0", "hi", "0")])),
   ("a long name is cut between characters", fn () =>
      replies [hello ("1 0", repeat (99, euro)), say ("1 0", "hi", "0")]
      = [say ("0 0", "\"" ^ repeat (24, euro) ^ ": hi\"", "0")]),
   ("a long line is split between characters", fn () =>
      replies [ada, say ("1 0", repeat (21839, euro), "0")]
      = map (fn count => say ("0 0", "\"ada: " ^ repeat (count, euro) ^ "\"", "0")) [10919, 10920])]

val failures = List.filter (fn (_, passes) => not (passes ())) tests
val () = app (fn (name, _) => print ("FAIL " ^ name ^ "\n")) failures
val () = print (Int.toString (length tests - length failures) ^ " of " ^ Int.toString (length tests) ^ " passed\n")
val () = OS.Process.exit (if null failures then OS.Process.success else OS.Process.failure)
