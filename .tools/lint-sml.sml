(* Compiles Standard ML programs with Poly/ML's optional warnings on, and fails on any warning or error.
   Usage: poly --script .tools/lint-sml.sml FILE...

   Nothing is run. A file and those that it loads by lines of the form `use "name";` are compiled as one declaration,
   so a semicolon at the top level must end a line that is not indented, and a statement needs its `val () =`. *)

structure Lint :> sig val run : unit -> unit end =
struct
  type line = {file : string, number : int, text : string}

  val maxColumns = 120
  val problems = ref 0

  fun report place text = (problems := !problems + 1; TextIO.output (TextIO.stdErr, place ^ ": " ^ text ^ "\n"))
  fun placeOf ({file, number, ...} : line) = file ^ ":" ^ Int.toString number

  fun readLines file =
    let
      val stream = TextIO.openIn file
      val texts = String.fields (fn c => c = #"\n") (TextIO.inputAll stream) before TextIO.closeIn stream
    in
      ListPair.map (fn (number, text) => {file = file, number = number, text = text})
        (List.tabulate (length texts, fn index => index + 1), texts)
    end

  fun expand file : line list = List.concat (map expandLine (readLines file))

  and expandLine (line as {file, number, text}) =
    case String.fields (fn c => c = #"\"") text of
      ["use ", name, ";"] => expand (if OS.Path.isAbsolute name then name else OS.Path.concat (OS.Path.dir file, name))
    | _ =>
        if String.isSuffix ";" text andalso not (Char.isSpace (String.sub (text, 0)))
        then [{file = file, number = number, text = String.substring (text, 0, size text - 1)}]
        else [line]

  fun render pretty =
    let
      val pieces = ref []
    in
      PolyML.prettyPrint (fn piece => pieces := piece :: !pieces, 1000) pretty;
      String.concatWith " " (String.tokens Char.isSpace (concat (rev (!pieces))))
    end

  fun compile (lines : line vector) =
    let
      val row = ref 0
      val column = ref 0
      fun placeAt index = placeOf (Vector.sub (lines, Int.min (index, Vector.length lines - 1)))
      fun nextCharacter () =
        if !row = Vector.length lines then NONE
        else
          let
            val {text, ...} = Vector.sub (lines, !row)
          in
            if !column < size text then SOME (String.sub (text, !column)) before column := !column + 1
            else (row := !row + 1; column := 0; SOME #"\n")
          end
      fun onMessage {message, hard, location : PolyML.location, context = _} =
        report (placeAt (#startLine location - 1)) ((if hard then "error: " else "warning: ") ^ render message)
      val options =
        [PolyML.Compiler.CPLineNo (fn () => !row + 1),
         PolyML.Compiler.CPErrorMessageProc onMessage,
         PolyML.Compiler.CPCompilerResultFun (fn _ => fn () => ())]
    in
      PolyML.compiler (nextCharacter, options) ();
      if !row < Vector.length lines then report (placeAt (!row)) "nothing past this point was checked" else ()
    end

  fun checkWidth (line : line) =
    if size (#text line) > maxColumns then report (placeOf line) "the line is past 120 columns" else ()

  fun lint file =
    let
      val lines = expand file
    in
      app checkWidth lines;
      compile (Vector.fromList lines)
    end
    handle IO.Io {name, ...} => report file ("cannot read " ^ name)

  fun run () =
    (app (fn warning => warning := true)
       [PolyML.Compiler.reportUnreferencedIds,
        PolyML.Compiler.reportDiscardNonUnit,
        PolyML.Compiler.reportDiscardFunction];
     case CommandLine.arguments () of
       "--script" :: _ :: (files as _ :: _) => app lint files
     | _ => report "usage" "poly --script lint-sml.sml FILE...";
     OS.Process.exit (if !problems = 0 then OS.Process.success else OS.Process.failure))
end

val () = Lint.run ()
