(* How the island and its walkers look. A walker's number gives the ids of its objects and meshes. *)

signature SCENE =
sig
  val landscape : Zstar.message list
  val addFigure : {number : int, name : string, pose : World.pose} -> Zstar.message list
  val removeFigure : int -> Zstar.message list

  (* Stride, from -1 to 1, is how far the left foot is ahead of the right. *)
  val moveFigure : {number : int, pose : World.pose, stride : real, seconds : real} -> Zstar.message list

  val follow : Zstar.player * int -> Zstar.message list
  val headcount : int -> Zstar.message
end

structure Scene :> SCENE =
struct
  datatype value = datatype Zstar.value

  type part = {shape : string, size : real list, at : real list, color : real list}

  val none = ~1
  val linear = Int 1

  fun draw name values : Zstar.message = (Zstar.Everyone, name, values)
  fun part shape size at color : part = {shape = shape, size = size, at = at, color = color}
  fun concatMapi f items = List.concat (ListPair.map f (List.tabulate (length items, fn index => index), items))

  fun place (id, mesh, parent) at =
    [draw "objectParent" [Int id, Int parent], draw "object" [Int id, Int mesh, Floats at]]

  (* A group is an object that draws nothing. Its parts have the ids after its own, each with a mesh of that id. *)
  fun group (root, {x, z} : World.point) parts =
    let
      fun drawPart (index, {shape, size, at, color} : part) =
        let
          val id = root + 1 + index
        in
          draw "meshShape" [Int id, Text shape, Floats size]
          :: draw "objectColor" [Int id, Floats (color @ [1.0])]
          :: place (id, id, root) at
        end
    in
      draw "object" [Int root, Int none, Floats [x, 0.0, z]] :: concatMapi drawPart parts
    end

  val white = [0.96, 0.95, 0.9]
  val red = [0.85, 0.22, 0.2]
  val dark = [0.14, 0.15, 0.22]
  val stone = [0.62, 0.62, 0.66]

  fun upright shape (width, height, base) = part shape [width, height, width] [0.0, base + height / 2.0, 0.0]

  fun landmarkParts ({kind, radius, ...} : World.landmark) =
    let
      val width = 2.0 * radius
      fun storey n = upright "cylinder" (width - 0.35 * real n, 1.7, 1.7 * real n) (if n mod 2 = 0 then red else white)
    in
      case kind of
        World.Lighthouse =>
          List.tabulate (5, storey)
          @ [upright "cylinder" (3.3, 0.25, 8.5) dark,
             upright "cylinder" (1.7, 1.2, 8.75) [1.0, 0.9, 0.4],
             upright "cone" (2.8, 1.3, 9.95) red]
      | World.Tree =>
          [upright "cylinder" (0.5, 1.0, 0.0) [0.42, 0.28, 0.17],
           upright "cone" (width + 0.4, 2.8, 0.9) [0.13, 0.42, 0.24],
           upright "cone" (width - 0.3, 2.4, 2.4) [0.18, 0.52, 0.28]]
      | World.Rock => [upright "sphere" (width, 2.0, ~0.8) stone]
      | World.Pillar => [upright "cylinder" (width - 0.3, 3.0, 0.0) white,
                         upright "cylinder" (width, 0.3, 0.0) stone,
                         upright "cylinder" (width, 0.3, 3.0) stone]
    end

  val landscape =
    let
      val sky = Floats [0.62, 0.8, 0.96]
      val island = 2.0 * World.radius
      fun drawLandmark (index, landmark) = group (10 + 10 * index, #centre landmark) (landmarkParts landmark)
    in
      [draw "sky" [sky],
       draw "fog" [sky, Float 35.0, Float 160.0],
       draw "light" [Int 1, Text "ambient", Floats [0.9, 0.94, 1.0], Float 0.5],
       draw "light" [Int 2, Text "directional", Floats [1.0, 0.96, 0.86], Float 0.7, Floats [4.0, 7.0, 5.0]]]
      @ group (0, {x = 0.0, z = 0.0})
          [upright "plane" (500.0, 1.0, ~1.1) [0.14, 0.45, 0.72],
           upright "cylinder" (island + 5.0, 1.0, ~1.25) [0.92, 0.84, 0.6],
           upright "cylinder" (island, 1.0, ~1.0) [0.42, 0.68, 0.32],
           part "box" [2.4, 0.08, 32.0] [0.0, 0.0, 3.0] [0.82, 0.73, 0.54]]
      @ concatMapi drawLandmark World.landmarks
    end

  (* A figure's ids: its root, eight parts of which the feet come first, and its name on both sides of a plate. *)
  val idsPerFigure = 11
  fun rootOf number = 1000 + idsPerFigure * number
  fun footAt (side, stride) = [0.17 * side, 0.09, ~0.05 + 0.3 * side * stride]

  fun coatColor number =
    map (fn shift => 0.58 + 0.38 * Math.cos (2.4 * real number + shift)) [0.6, ~1.5, 2.7]

  fun addFigure {number, name, pose : World.pose} =
    let
      val root = rootOf number
      val label = root + 9
      val coat = coatColor number
      (* The client chooses the typeface, so the plate's width is a guess. Longer characters tend to be wider. *)
      val plateWidth = 0.3 + 0.15 * real (Zstar.countCharacters name) + 0.04 * real (size name)
      fun side (id, z, yaw) =
        draw "objectRotation" [Int id, Floats [0.0, yaw, 0.0]]
        :: draw "objectMaterial" [Int id, Int none, Float 1.0]
        :: place (id, label, root) [0.0, 2.4, z]
    in
      group (root, #place pose)
        [part "sphere" [0.24, 0.18, 0.42] (footAt (~1.0, 0.0)) dark,
         part "sphere" [0.24, 0.18, 0.42] (footAt (1.0, 0.0)) dark,
         upright "sphere" (0.76, 1.05, 0.15) coat,
         upright "sphere" (0.52, 0.52, 1.1) [0.96, 0.78, 0.62],
         upright "cone" (0.66, 0.55, 1.52) coat,
         part "box" [0.34, 0.09, 0.12] [0.0, 1.41, ~0.22] dark,
         part "box" [0.42, 0.45, 0.22] [0.0, 0.8, 0.38] [0.5, 0.33, 0.2],
         part "box" [plateWidth, 0.4, 0.03] [0.0, 2.4, 0.0] dark]
      @ [draw "objectRotation" [Int root, Floats [0.0, #heading pose, 0.0]],
         draw "meshText" [Int label, Text name, Float 0.2, Float 0.02]]
      @ side (label, 0.03, 0.0)
      @ side (label + 1, ~0.03, 180.0)
    end

  fun removeFigure number =
    List.concat (List.tabulate (idsPerFigure, fn index =>
      map (fn name => draw name [Int (rootOf number + index)]) ["objectRemove", "meshRemove"]))

  fun moveFigure {number, pose = {place = {x, z}, heading}, stride, seconds} =
    let
      val root = rootOf number
      fun move (id, mesh) at = draw "objectMove" [Int id, Int mesh, Floats at, Float seconds, linear]
    in
      [move (root, none) [x, 0.0, z],
       draw "objectTurn" [Int root, Floats [0.0, heading, 0.0], Float seconds, linear],
       move (root + 1, root + 1) (footAt (~1.0, stride)),
       move (root + 2, root + 2) (footAt (1.0, stride))]
    end

  fun follow (player, number) =
    [(Zstar.Only player, "cameraParent", [Int (rootOf number)]),
     (Zstar.Only player, "camera", [Floats [0.0, 3.6, 6.5], Floats [~10.0, 0.0, 0.0]])]

  fun headcount count =
    draw "hudText"
      [Int 1, Text (Int.toString count ^ " on the island"), Floats [0.02, 0.03], Float 0.04, Floats (dark @ [1.0])]
end
