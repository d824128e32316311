# How the show looks. Each procedure returns a list of messages, each a name followed by its values.

namespace eval scene {
    variable firstLetter 100 ;# letter n is this object and mesh plus n

    proc stage {title} {
        set night {0.03 0.04 0.1}
        set messages [list \
            [list sky $night] \
            [list fog $night 34 90] \
            {camera {0 2.5 30} {-5 0 0} 36} \
            {light 1 ambient {0.75 0.8 1} 0.45} \
            {light 2 directional {1 0.96 0.9} 0.85 {-4 7 10}} \
            {meshShape 1 plane {240 1 160}} \
            {object 1 1 {0 -4.6 0}} \
            {objectColor 1 {0.12 0.14 0.3 1}} \
            {meshShape 2 box {27 0.5 5}} \
            {object 2 2 {0 -4.35 0}} \
            {objectColor 2 {0.2 0.24 0.46 1}} \
            {meshShape 3 sphere {0.3 0.3 0.3}} \
            [list hudText 1 $title {0.02 0.03} 0.04 {1 1 1 0.8}] \
            {hudBox 2 {0 0.99} {1 0.01} {1 1 1 0.15}}]
        for {set lamp 0} {$lamp <= 16} {incr lamp} {
            set id [expr {10 + $lamp}]
            lappend messages \
                [list object $id 3 [list [expr {($lamp - 8) * 1.6}] -3.95 2.2]] \
                [list objectColor $id [Color [expr {$lamp / 16.0}] 1]] \
                [list objectMaterial $id -1 1]
        }
        return $messages
    }

    # What changes with the tick that led from one state of the show to the other. `before` is empty at the start.
    proc changes {before after} {
        set messages {}
        if {$before eq "" || [Status $before] ne [Status $after]} {
            lappend messages {*}[Status $after]
        }
        if {[dict get $after phase] eq "entering" && [dict get $after age] == 0} {
            lappend messages {*}[Clear $before] {*}[Prepare $after]
        }
        list {*}$messages {*}[Flights $after]
    }

    proc Status {show} {
        dict with show {}
        set number [expr {$line + 1}]
        set text "line $number of [llength $lines][expr {$paused ? ", paused" : ""}]"
        list [list hudText 3 $text {0.98 0.03} 0.04 {1 1 1 0.8}] \
            [list hudBox 4 {0 0.99} [list [expr {double($number) / [llength $lines]}] 0.01] {1 0.75 0.35 1}]
    }

    proc Clear {show} {
        variable firstLetter
        set messages {}
        if {$show ne ""} {
            set id $firstLetter
            foreach letter [dict get $show page letters] {
                lappend messages [list objectRemove $id] [list meshRemove $id]
                incr id
            }
        }
        return $messages
    }

    # The letters wait unseen for a tick or more, since a thing that was never drawn does not move smoothly (SCENE-15).
    proc Prepare {show} {
        variable firstLetter
        set messages {}
        set id $firstLetter
        foreach letter [dict get $show page letters] {
            lappend messages \
                [list meshText $id [lindex $letter 0] 1 0.28] \
                [list objectColor $id {1 1 1 0}] \
                [list objectMaterial $id -1 0.25] \
                [list objectRotation $id {90 -270 0}] \
                [list object $id $id [list 22 [expr {3 + round(6 * sin($id))}] -18]]
            incr id
        }
        return $messages
    }

    # Starts the letters whose turn in the wave has come.
    proc Flights {show} {
        variable firstLetter
        dict with show {}
        set letters [dict get $page letters]
        set seconds [expr {$::show::flightTicks * $::show::tickMs / 1000.0}]
        set messages {}
        for {set n 0} {$phase ne "standing" && $n < [llength $letters]} {incr n} {
            if {$age != 1 + $n * $::show::waveTicks / [llength $letters]} {
                continue
            }
            lassign [lindex $letters $n] -> x row
            set id [expr {$firstLetter + $n}]
            set hue [expr {0.5 + $x / $::document::rowWidth}]
            if {$phase eq "entering"} {
                lassign [list [list $x [expr {0.5 - 1.9 * $row}] 0] {0 0 0} 1] position rotation opacity
            } else {
                lassign [list [list -20 [expr {5 + round(5 * sin($id))}] 6] {-120 180 60} 0] position rotation opacity
            }
            lappend messages \
                [list objectMove $id $id $position $seconds] \
                [list objectTurn $id $rotation $seconds] \
                [list objectColor $id [Color $hue $opacity] $seconds]
        }
        return $messages
    }

    # From gold at 0, through pink, to blue at 1.
    proc Color {hue opacity} {
        set channels [list [expr {min(1, 1.7 - 1.3 * $hue)}] [expr {0.5 + 1.3 * ($hue - 0.5) ** 2}] \
            [expr {min(1, 0.3 + $hue)}] $opacity]
        lmap channel $channels {expr {round(100 * $channel) / 100.0}}
    }
}
