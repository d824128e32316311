#!/usr/bin/env tclsh
# Shows a text file to every player, line by line, as flying letters.

set folder [file dirname [file normalize [info script]]]
source [file join $folder zstar.tcl]
source [file join $folder document.tcl]
source [file join $folder show.tcl]
source [file join $folder scene.tcl]

namespace eval viewer {
    variable usage {usage: tclsh viewer.tcl [--host H] [--port N] [FILE]}
    variable maxFileBytes [expr {16 << 20}]
    variable controls {
        1 {viewer.next "Next line" {show::skip 1}}
        2 {viewer.previous "Previous line" {show::skip -1}}
        3 {viewer.pause "Pause or resume" show::togglePause}
    }
    variable show ""
    variable drawn ""

    proc main {arguments} {
        variable controls
        variable show
        set options [ParseArguments $arguments]
        dict with options {}
        try {
            set show [show::new [document::lines [ReadFile $file]]]
        } trap POSIX {- details} {
            Quit 1 "cannot read $file: [lindex [dict get $details -errorcode] 2]"
        } trap DOCUMENT cause {
            Quit 1 "cannot show $file: $cause"
        }
        if {[catch {zstar::listen $host $port "text viewer" [namespace code OnControl]} result]} {
            Quit 1 "cannot listen on $host port $port: $result"
        }
        puts "listening on zstar://[regsub {^.*:.*$} $host {[&]}]:$result/"
        flush stdout

        dict for {id control} $controls {
            zstar::publish controlDef {*}[lrange $control 0 1] $id 1 1 0
        }
        Publish [scene::stage [Title $file]]
        Draw
        vwait forever
    }

    proc ParseArguments {arguments} {
        variable usage
        set options [dict create host 127.0.0.1 port 7777]
        while {[llength $arguments] > 0} {
            set arguments [lassign $arguments argument]
            if {$argument eq "--help"} {
                puts $usage
                exit
            } elseif {$argument in {--host --port}} {
                set arguments [lassign $arguments value]
                if {$value eq ""} {
                    Quit 2 "$argument needs a value"
                }
                dict set options [string range $argument 2 end] $value
            } elseif {[string match -* $argument] || [dict exists $options file]} {
                Quit 2 "unexpected argument \"$argument\"; $usage"
            } else {
                dict set options file $argument
            }
        }
        set port [dict get $options port]
        if {![regexp {^[0-9]{1,5}$} $port] || [scan $port %d] > 65535} {
            Quit 2 "--port takes a number from 0 to 65535, not \"$port\""
        }
        dict merge [dict create file [file join $::folder sample.txt]] $options [dict create port [scan $port %d]]
    }

    proc ReadFile {file} {
        variable maxFileBytes
        # `open` would take a leading | for a command, and a leading ~ for a user.
        set channel [open [regsub {^[|~]} $file {./&}] rb]
        try {
            set bytes [read $channel [expr {$maxFileBytes + 1}]]
        } finally {
            close $channel
        }
        if {[string length $bytes] > $maxFileBytes} {
            throw DOCUMENT "it is larger than [expr {$maxFileBytes >> 20}] MiB"
        }
        return $bytes
    }

    # The file's name as the bytes that the system has for it, if those are UTF-8.
    proc Title {file} {
        set name [encoding convertto [file tail $file]]
        if {![zstar::utf8::valid $name]} {
            return "text viewer"
        }
        return $name
    }

    # Only the next tick draws the result, so a flood of controls makes no flood of messages.
    proc OnControl {id value} {
        variable controls
        variable show
        set arguments [lassign [lindex [dict get $controls $id] 2] rule]
        set show [$rule $show {*}$arguments]
    }

    proc Tick {} {
        variable show
        set show [show::tick $show]
        Draw
    }

    proc Draw {} {
        variable show
        variable drawn
        after $::show::tickMs [namespace code Tick]
        Publish [scene::changes $drawn $show]
        set drawn $show
    }

    proc Publish {messages} {
        foreach message $messages {
            zstar::publish {*}$message
        }
    }

    proc Quit {status cause} {
        puts stderr "viewer: $cause"
        exit $status
    }
}

viewer::main $argv
