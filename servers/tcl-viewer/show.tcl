# The rules of the show: which page is up, and what it is doing. A show is a dict, and time passes in ticks.
#
# A page goes through the phases entering, standing and leaving. `age` counts the ticks of the phase from 0.

namespace eval show {
    variable tickMs 50
    variable flightTicks 14 ;# one letter's flight
    variable waveTicks 16 ;# from the first letter's start to the last one's

    proc new {lines} {
        Open [dict create lines $lines paused false] 0 0
    }

    proc tick {show} {
        variable flightTicks
        variable waveTicks
        dict incr show age
        dict with show {}
        set count [llength [dict get $page letters]]
        set landed [expr {$count == 0 || $age > $waveTicks + $flightTicks}]
        if {$phase eq "leaving"} {
            return [expr {$landed ? [Open $show {*}[Following $show]] : $show}]
        } elseif {$wanted ne "" || ($phase eq "standing" && !$paused && $age >= 15 + $count)} {
            return [dict replace $show phase leaving age 0]
        } elseif {$phase eq "entering" && $landed} {
            return [dict replace $show phase standing age 0]
        }
        return $show
    }

    # Asks for the line that is `step` lines on, around the ends. Steps add up until that line comes.
    proc skip {show step} {
        dict with show {}
        dict replace $show wanted [expr {(($wanted eq "" ? $line : $wanted) + $step) % [llength $lines]}]
    }

    # A paused page still lands, and then stands until the show resumes or skips.
    proc togglePause {show} {
        dict replace $show paused [expr {![dict get $show paused]}]
    }

    # The line and the offset of the page that comes next.
    proc Following {show} {
        dict with show {}
        if {$wanted ne ""} {
            return [list $wanted 0]
        } elseif {[dict get $page next] > 0} {
            return [list $line [dict get $page next]]
        }
        list [expr {($line + 1) % [llength $lines]}] 0
    }

    proc Open {show line offset} {
        set page [document::page [lindex [dict get $show lines] $line] $offset]
        dict replace $show line $line page $page phase entering age 0 wanted ""
    }
}
