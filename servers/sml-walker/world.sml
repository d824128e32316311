(* The island and the rules of walking on it. Lengths are metres, and angles are degrees. *)

signature WORLD =
sig
  type point = {x : real, z : real}
  datatype kind = Lighthouse | Tree | Rock | Pillar
  type landmark = {kind : kind, centre : point, radius : real}

  (* At heading 0 a walker faces -z, and a greater heading is further left. *)
  type pose = {place : point, heading : real}

  val radius : real
  val walkerRadius : real
  val landmarks : landmark list

  val distance : point * point -> real
  val isFree : point -> bool

  (* Where the walker with this number starts. *)
  val start : int -> pose

  (* Turn and thrust go from -1 to 1. Positive values turn right and walk forward (CONN-32). *)
  val step : {turn : real, thrust : real, seconds : real} -> pose -> pose
end

structure World :> WORLD =
struct
  type point = {x : real, z : real}
  datatype kind = Lighthouse | Tree | Rock | Pillar
  type landmark = {kind : kind, centre : point, radius : real}
  type pose = {place : point, heading : real}

  val radius = 30.0
  val walkerRadius = 0.45
  val metresPerSecond = 5.0
  val degreesPerSecond = 130.0

  val origin = {x = 0.0, z = 0.0}

  fun ahead ({x, z} : point, heading, metres) =
    let
      val radians = heading * Math.pi / 180.0
    in
      {x = x - metres * Math.sin radians, z = z - metres * Math.cos radians}
    end

  fun distance (a : point, b : point) = Math.sqrt (Math.pow (#x a - #x b, 2.0) + Math.pow (#z a - #z b, 2.0))

  val landmarks =
    let
      fun at kind radius (x, z) = {kind = kind, centre = {x = x, z = z}, radius = radius}
      fun pillar n = {kind = Pillar, centre = ahead ({x = ~12.0, z = ~4.0}, 60.0 * real n, 3.6), radius = 0.55}
    in
      at Lighthouse 2.0 (0.0, ~14.0)
      :: List.tabulate (6, pillar)
      @ map (at Rock 1.3) [(6.0, 1.0), (~7.0, ~18.0), (19.0, 12.0), (~15.0, 15.0)]
      @ map (at Tree 1.1)
          [(10.0, ~6.0), (14.0, ~1.0), (15.0, ~11.0), (8.0, ~19.0), (21.0, ~5.0), (19.0, ~17.0), (13.0, 8.0),
           (~16.0, ~16.0), (~22.0, ~7.0), (~21.0, 6.0), (~10.0, 8.0), (~8.0, 23.0), (10.0, 22.0), (~4.0, ~25.0)]
    end

  val reach = radius - walkerRadius
  fun clearance (landmark : landmark) = #radius landmark + walkerRadius
  fun touches place (landmark : landmark) = distance (place, #centre landmark) < clearance landmark

  fun isFree place = distance (place, origin) <= reach andalso not (List.exists (touches place) landmarks)

  (* A sunflower's spiral keeps the starting places apart, on a lawn that has no landmark. *)
  fun start number =
    let
      val seat = real (number mod 24)
    in
      {place = ahead ({x = 0.0, z = 11.0}, 60.0 + 137.5 * seat, 1.4 * Math.sqrt seat), heading = 0.0}
    end

  (* The point at that distance from the centre, in the direction of the place. *)
  fun onCircle (centre : point, metres) (place : point) =
    let
      val scale = metres / distance (place, centre)
    in
      {x = #x centre + scale * (#x place - #x centre), z = #z centre + scale * (#z place - #z centre)}
    end

  (* Pushes a place just clear of what it touches, so that a walker slides along things. *)
  fun slide place =
    case List.find (touches place) landmarks of
      SOME landmark => onCircle (#centre landmark, clearance landmark + 0.001) place
    | NONE => if distance (place, origin) > reach then onCircle (origin, reach - 0.001) place else place

  fun step {turn, thrust, seconds} {place, heading} =
    let
      val heading = heading - turn * degreesPerSecond * seconds
      val wanted = slide (ahead (place, heading, thrust * metresPerSecond * seconds))
    in
      {place = if isFree wanted then wanted else place, heading = heading}
    end
end
