(* The game, as pure functions from a state to the next one and the messages to send. *)

signature GAME =
sig
  type state

  val tickSeconds : real
  val start : state * Zstar.message list
  val receive : Zstar.player * Zstar.event -> state -> state * Zstar.message list
  val tick : state -> state * Zstar.message list
end

structure Game :> GAME =
struct
  datatype value = datatype Zstar.value

  type identity = {player : Zstar.player, number : int, name : string}
  type controls = {turn : real, thrust : real}

  (* Gait is the phase of the feet, in radians. It is 0 when they are side by side. *)
  type walker = {who : identity, controls : controls, pose : World.pose, gait : real}
  type state = walker list

  val tickSeconds = 0.05
  val maxNameCharacters = 24 (* A server limits the length of a player's name (CONN-40). *)
  val turnControl = 1
  val thrustControl = 2
  val fullControl = 100

  fun defineControl (id, name, description) =
    (Zstar.Everyone, "controlDef", [Text name, Text description, Int id, Int (~fullControl), Int fullControl, Int 1])

  val start : state * Zstar.message list =
    ([],
     map defineControl [(turnControl, "generic.turn.x", "Turn"), (thrustControl, "generic.thrust", "Walk")]
     @ Scene.landscape)

  fun freeNumber (walkers : state) =
    let
      fun isTaken number = List.exists (fn {who, ...} => #number who = number) walkers
      fun from number = if isTaken number then from (number + 1) else number
    in
      from 0
    end

  fun join (player, fullName) walkers =
    let
      val number = freeNumber walkers
      val name = Zstar.takeCharacters (fullName, maxNameCharacters)
      val pose = World.start number
      val who = {player = player, number = number, name = name}
    in
      ({who = who, controls = {turn = 0.0, thrust = 0.0}, pose = pose, gait = 0.0} :: walkers,
       Scene.addFigure {number = number, name = name, pose = pose}
       @ Scene.follow (player, number)
       @ [Scene.headcount (length walkers + 1)])
    end

  fun steer {id, value} ({who, controls as {turn, thrust}, pose, gait} : walker) =
    let
      val level = real (Int.max (~fullControl, Int.min (fullControl, value))) / real fullControl
      val controls =
        if id = turnControl then {turn = level, thrust = thrust}
        else if id = thrustControl then {turn = turn, thrust = level}
        else controls
    in
      {who = who, controls = controls, pose = pose, gait = gait}
    end

  fun say ({name, ...} : identity) {text, channel = 0} = Zstar.chat {name = name, text = text}
    | say {player, ...} _ = (* Chat for a channel that the sender is not in is refused (CONN-28). *)
        [(Zstar.Only player, "error", [Text "not-allowed", Text "you are not in that channel"])]

  fun receive (player, event) (walkers : state) =
    case (event, List.partition (fn {who, ...} => #player who = player) walkers) of
      (Zstar.Hello name, ([], _)) => join (player, name) walkers
    | (Zstar.Control control, ([walker], others)) => (steer control walker :: others, [])
    | (Zstar.Chat line, ([{who, ...}], _)) => (walkers, say who line)
    | (Zstar.Bye, ([{who, ...}], others)) =>
        (others, Scene.removeFigure (#number who) @ [Scene.headcount (length others)])
    | _ => (walkers, [])

  fun isZero number = Real.== (number, 0.0)

  fun advance (walker as {who, controls as {turn, thrust}, pose, gait} : walker) =
    if List.all isZero [turn, thrust, gait] then (walker, [])
    else
      let
        val pose = World.step {turn = turn, thrust = thrust, seconds = tickSeconds} pose
        val gait = if isZero thrust then 0.0 else gait + 14.0 * thrust * tickSeconds
      in
        ({who = who, controls = controls, pose = pose, gait = gait},
         (* A move lasts longer than a tick, so that a late one causes no stutter. *)
         Scene.moveFigure {number = #number who, pose = pose, stride = Math.sin gait, seconds = 2.0 * tickSeconds})
      end

  fun tick walkers =
    let
      val (walkers, messages) = ListPair.unzip (map advance walkers)
    in
      (walkers, List.concat messages)
    end
end
