# What every test file needs: tcltest, the modules, and the standard's JSON files.

package require tcltest 2.5
namespace import tcltest::*

set folder [file dirname [file dirname [file normalize [info script]]]]
foreach module {zstar document show scene} {
    source [file join $folder $module.tcl]
}

# Reads a JSON file of spec/ into dicts and lists. Strings become UTF-8 bytes, and other scalars stay as written.
proc readSpec {name} {
    set channel [open [file join $::folder .. .. spec $name] rb]
    set tokens [regexp -all -inline {\"(?:[^\"\\]|\\.)*\"|[][{}]|[^][{}\",:\s]+} [read $channel]]
    close $channel
    set at -1
    jsonValue $tokens at
}

proc jsonValue {tokens atVar} {
    upvar 1 $atVar at
    set token [lindex $tokens [incr at]]
    if {$token ni {\[ \{}} {
        return [zstar::text::ParseString $token]
    }
    set members {}
    while {[lindex $tokens $at+1] ni {\] \}}} {
        lappend members [jsonValue $tokens at]
    }
    incr at
    return $members
}

proc lookUp {dictionary key default} {
    dict get [dict merge [dict create $key $default] $dictionary] $key
}
