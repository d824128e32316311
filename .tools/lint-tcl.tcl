# Checks Tcl files with Tcl's own parser and bytecode compiler, without running them.
# Usage: tclsh .tools/lint-tcl.tcl FILE...
#
# Name all the files of a program together: a command counts as defined if any of them defines it. Of the scripts
# that are passed to other commands, only those of control structures and of tcltest's `test` are checked.

package require Tcl 8.6

set maxColumns 120
set problems 0
set scripts {} ;# The scripts to compile, as a flat list of place, namespace, parameters and body.
set sandbox [interp create]

proc report {place problem} {
    puts stderr "$place: $problem"
    incr ::problems
}

proc firstLine {text} {
    lindex [split [string trim $text] \n] 0
}

# Splits a script into a flat list of line numbers and commands. Commands that share a line stay together.
proc commands {file script number} {
    set commands {}
    set command ""
    foreach line [split $script \n] {
        if {$command eq ""} {
            set start $number
        }
        append command $line \n
        incr number
        if {[info complete $command]} {
            lappend commands $start [string trim $command]
            set command ""
        }
    }
    if {$command ne ""} {
        report $file:$start "incomplete script: a brace, bracket or quote stays open in \"[firstLine $command]\""
    }
    return $commands
}

# Defines a script's procedures and imports in the sandbox, and adds the code to compile to `scripts`.
proc declare {file script number namespace} {
    foreach {line command} [commands $file $script $number] {
        set words [expr {[string is list $command] ? $command : ""}]
        lassign $words first second third fourth
        if {$first eq "namespace" && $second eq "eval" && [llength $words] == 4} {
            set inner [$::sandbox eval [list namespace eval $namespace [list namespace eval $third namespace current]]]
            declare $file $fourth $line $inner
        } elseif {$first eq "proc" && [llength $words] == 4} {
            if {[evaluate $file:$line $namespace $words]} {
                set name [$::sandbox eval [list namespace eval $namespace [list namespace which $second]]]
                lappend ::scripts "$file:$line: proc $name" ::[namespace qualifiers $name] $third $fourth
            }
        } elseif {"$first $second" in {"package require" "namespace import" "namespace export" "namespace path"}} {
            evaluate $file:$line $namespace $words
        } else {
            lappend ::scripts $file:$line $namespace {} $command
        }
    }
}

proc evaluate {place namespace words} {
    set failed [catch {$::sandbox eval [list namespace eval $namespace [list {*}$words]]} cause]
    if {$failed} {
        report $place $cause
    }
    expr {!$failed}
}

proc compile {place namespace parameters body} {
    set code [$::sandbox eval [list tcl::unsupported::getbytecode lambda [list $parameters $body $namespace]]]
    # The compiler turns a syntax error into code that pushes its message and options, and raises it.
    set instructions [dict values [dict get $code instructions]]
    foreach at [lsearch -all -glob $instructions "syntax *"] {
        set message [lindex [dict get $code literals] [string trimleft [lindex $instructions $at-2 1] @]]
        report $place "syntax error: [string map {\n " "} $message]"
    }
    if {"exprStk" in $instructions} {
        report $place "unbraced expr"
    }
    foreach command [dict get $code commands] {
        checkCall $place $namespace [dict get $command script]
    }
}

proc checkCall {place namespace call} {
    if {![regexp {^([\w:.+-]+)(?:\s+(\S+)|$)} $call -> name argument]} {
        return
    }
    set command [$::sandbox eval [list namespace eval $namespace [list namespace which $name]]]
    if {$command eq "" && ![$::sandbox eval [list auto_load $name]]} {
        report $place "unknown command \"$name\""
    } elseif {$command in {::expr ::if ::while} && [string index $argument 0] ne "\{"} {
        report $place "unbraced expression in \"[firstLine $call]\""
    } elseif {$command eq "::tcltest::test"} {
        compileTest $place $namespace $call
    } elseif {[regexp {^\w+$} $argument] && [$::sandbox eval [list namespace ensemble exists $command]]} {
        set subcommands [$::sandbox eval [list namespace ensemble configure $command -map]]
        if {[dict size $subcommands] > 0 && ![dict exists $subcommands $argument]} {
            report $place "unknown command \"$name $argument\""
        }
    }
}

proc compileTest {place namespace call} {
    foreach option [regexp -all -inline -indices {\s-(?:setup|body|cleanup)\s+\{} $call] {
        set open [lindex $option 1]
        set close $open
        while {![info complete [string range $call $open $close]] && $close >= 0} {
            set close [string first \} $call $close+1]
        }
        compile $place $namespace {} [string range $call $open+1 $close-1]
    }
}

if {$argc == 0} {
    report usage "tclsh lint-tcl.tcl FILE..."
}
foreach file $argv {
    if {[catch {open [file join . $file]} channel]} {
        report $file $channel
        continue
    }
    chan configure $channel -encoding utf-8
    set script [read $channel]
    close $channel
    set number 0
    foreach line [split $script \n] {
        incr number
        if {[string length $line] > $maxColumns} {
            report $file:$number "the line is past $maxColumns columns"
        }
    }
    declare $file $script 1 ::
}
foreach {place namespace parameters body} $scripts {
    compile $place $namespace $parameters $body
}
exit [expr {$problems > 0}]
