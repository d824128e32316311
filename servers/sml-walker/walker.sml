(* A walk on an island, for many players. Run it as: zstar host -- poly --script walker.sml *)

val () = OS.FileSys.chDir (OS.Path.mkCanonical (OS.Path.dir (#file (PolyML.sourceLocation ()))));
use "zstar.sml";
use "world.sml";
use "scene.sml";
use "game.sml";

structure Main :> sig val run : unit -> unit end =
struct
  val period = Time.fromReal Game.tickSeconds

  (* OS.IO.poll crashes Poly/ML 5.7.1, so the loop looks for input between short naps. *)
  val nap = Time.fromMilliseconds 10

  fun send (state, messages) =
    (app (fn message => TextIO.output (TextIO.stdOut, Zstar.encode message)) messages;
     TextIO.flushOut TextIO.stdOut;
     state)

  fun loop (state, unread, due) =
    let
      val now = Time.now ()
      val afresh = Time.+ (now, period)
      val next = Time.+ (due, period)
    in
      (* Ticks keep their beat, but start afresh after a stall or a change of the system's clock. *)
      if Time.>= (now, due) then loop (send (Game.tick state), unread, if Time.> (next, now) then next else afresh)
      else if Time.> (due, afresh) then loop (state, unread, afresh)
      else if not (isSome (TextIO.canInput (TextIO.stdIn, 1))) then (OS.Process.sleep nap; loop (state, unread, due))
      else
        case TextIO.input TextIO.stdIn of
          "" => () (* The input has ended, so the program ends too (ROUTE-28). *)
        | input =>
            let
              val (events, unread) = Zstar.decode (unread ^ input)
            in
              loop (foldl (fn (event, state) => send (Game.receive event state)) state events, unread, due)
            end
    end

  fun complain cause = TextIO.output (TextIO.stdErr, "walker: " ^ exnMessage cause ^ "\n")

  (* The compiler would report an exception on standard output. Unlike exit, terminate takes no 0.4 seconds. *)
  fun run () =
    OS.Process.terminate
      ((loop (send Game.start, "", Time.now ()); OS.Process.success)
       handle cause => (complain cause; OS.Process.failure))
end

val () = Main.run ()
