# Turns a file's bytes into lines, and a line into pages of placed letters. Text is UTF-8 bytes, as in zstar.tcl.

namespace eval document {
    variable rowWidth 24.0 ;# in heights of a capital letter, like every width here
    variable rowsPerPage 3
    variable bytesPerPage 4096 ;# so that a page of a huge line costs no more than any other

    # A letter is a flag, or a character with its accents, variation selectors, skin tone and joined emoji.
    variable letter [format {(?:%1$s%1$s|%2$s)(?:%3$s|\xe2\x80\x8d%2$s)*} \
        {\xf0\x9f\x87[\xa6-\xbf]} \
        $::zstar::utf8::character \
        {\xcc[\x80-\xbf]|\xcd[\x80-\xaf]|\xef\xb8[\x80-\x8f]|\xf0\x9f\x8f[\xbb-\xbf]}]

    # Throws DOCUMENT for bytes that cannot be shown.
    proc lines {bytes} {
        regsub ^$::zstar::utf8::byteOrderMark $bytes "" bytes
        set lines [split [string map {\r\n \n \r \n} $bytes] \n]
        if {[lindex $lines end] eq ""} {
            set lines [lrange $lines 0 end-1]
        }
        foreach line $lines {
            incr number
            if {![zstar::utf8::valid $line]} {
                throw DOCUMENT "line $number is not UTF-8"
            }
        }
        if {![regexp {[^ \t\r\n]} $bytes]} {
            throw DOCUMENT "it is empty"
        }
        return $lines
    }

    # Lays out the part of a line that starts at a byte offset. Returns a dict: `letters` is a list of {text x row},
    # with x and row counted from the page's centre, and `next` is the offset of the next page, or 0 after the last.
    proc page {line offset} {
        variable letter
        variable rowsPerPage
        variable bytesPerPage
        set text [zstar::utf8::head [string range $line $offset $offset+$bytesPerPage] $bytesPerPage]
        set rest [regexp -all -inline $letter $text]
        set rows {}
        while {[llength $rest] > 0 && [llength $rows] < $rowsPerPage} {
            set count [RowLength $rest]
            lappend rows [lrange $rest 0 $count-1]
            incr offset [string length [join [lindex $rows end] ""]]
            set rest [lrange $rest $count end]
        }
        dict create letters [Place $rows] next [expr {$offset < [string length $line] ? $offset : 0}]
    }

    # How many of the letters go in one row. It ends after a blank if it can.
    proc RowLength {letters} {
        variable rowWidth
        set count 0
        set afterBlank 0
        set width 0
        foreach letter $letters {
            set width [expr {$width + [Width $letter]}]
            if {$width > $rowWidth} {
                return [expr {[IsBlank $letter] ? $count + 1 : $afterBlank > 0 ? $afterBlank : $count}]
            }
            incr count
            if {[IsBlank $letter]} {
                set afterBlank $count
            }
        }
        return $count
    }

    proc Place {rows} {
        set placed {}
        set row [expr {(1 - [llength $rows]) / 2.0}]
        foreach letters $rows {
            set x [expr {-[tcl::mathop::+ {*}[lmap letter $letters {Width $letter}]] / 2.0}]
            foreach letter $letters {
                set width [Width $letter]
                if {![IsBlank $letter]} {
                    set shown [regsub -all $::zstar::utf8::control $letter \xef\xbf\xbd]
                    lappend placed [list $shown [expr {$x + $width / 2}] $row]
                }
                set x [expr {$x + $width}]
            }
            set row [expr {$row + 1}]
        }
        return $placed
    }

    proc IsBlank {letter} {
        expr {$letter in {" " \t \xc2\xa0}}
    }

    # The width is an estimate, since the client chooses the typeface.
    proc Width {letter} {
        switch -regexp -- $letter {
            {^\t} {return 2.4}
            {^[iljI.,:;'!|]} {return 0.48}
            {^[ frt()-]} {return 0.62}
            {^[mwMW@%]} {return 1.35}
            {^[A-Z&]} {return 1.08}
            {^(?:\xe2[\x98-\x9e]|[\xe3-\xed\xf0])} {return 1.6}
            default {return 0.92}
        }
    }
}
