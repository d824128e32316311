# A z* server that speaks the text encoding over TCP. It knows nothing of any game.
#
# Every string here is a string of UTF-8 bytes, because Tcl 8.6 cannot hold characters past U+FFFF faithfully.
# A message is a dict of name, signature and values. A value of an array item is a list.

package require Tcl 8.6

namespace eval zstar {
    variable maxMessage 65536
}

# UTF-8

namespace eval zstar::utf8 {
    # A pattern for one character of RFC 3629: no overlong form, no surrogate, nothing past U+10FFFF.
    variable character (?:[join {
        {[\x00-\x7f]}
        {[\xc2-\xdf][\x80-\xbf]}
        {(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]}
        {(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf][\x80-\xbf]}
    } |])
    # A pattern for a control character or a line separator.
    variable control {[\x00-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]}
    variable byteOrderMark \xef\xbb\xbf

    proc valid {bytes} {
        variable character
        regexp "^$character*\$" $bytes
    }

    # The longest start of valid text that has at most `size` bytes and cuts no character.
    proc head {bytes size} {
        while {[string match "\[\x80-\xbf\]" [string index $bytes $size]]} {
            incr size -1
        }
        string range $bytes 0 $size-1
    }

    proc fromCodePoint {code} {
        if {$code < 0x80} {
            return [binary format c $code]
        }
        set tail {}
        for {set room 0x40} {$code >= $room} {set room [expr {$room >> 1}]} {
            set tail [linsert $tail 0 [expr {0x80 | $code & 0x3f}]]
            set code [expr {$code >> 6}]
        }
        binary format cc* [expr {0x100 - 2 * $room | $code}] $tail
    }
}

# Floats. Tcl 8.6 misreads some decimals (1.111... with 700 digits is Inf), so they are rounded here with integers.

namespace eval zstar::float {
    # Reads a decimal number, and rounds it to the nearest float (TEXT-8).
    proc parse {type text} {
        if {![regexp {^[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$} $text]} {
            throw {ZSTAR bad-value} "expected a number such as -1.5 or 2e3"
        }
        lassign [split [string trimleft $text +-] eE] mantissa exponent
        lassign [split $mantissa .] whole fraction
        # An exponent of ten digits is out of range already, so any more of them can go.
        set power [scan 0[string range [string trimleft $exponent +-0] 0 9] %lld]
        set power [expr {([string match -* $exponent] ? -$power : $power) - [string length $fraction]}]
        set digits [string trimleft $whole$fraction 0]
        # No tie between two doubles has 800 digits, so past those it matters only whether any is not 0.
        if {[string length $digits] > 800} {
            incr power [expr {[string length $digits] - 801}]
            set digits [string range $digits 0 799][regexp -start 800 {[1-9]} $digits]
        }
        set magnitude [Narrow $type [NearestDouble [scan 0$digits %lld] $power]]
        if {$magnitude == Inf} {
            throw {ZSTAR bad-value} "the number is too large"
        }
        expr {[string match -* $text] ? -$magnitude : $magnitude}
    }

    # Writes a float with the fewest digits that read back as the same value (TEXT-14).
    proc spell {type value} {
        set sign [expr {[string match -* [format %g $value]] ? "-" : ""}]
        set magnitude [Narrow $type [expr {abs(double($value))}]]
        if {$magnitude < 1e7 && $magnitude == int($magnitude)} {
            return $sign[expr {int($magnitude)}]
        }
        lassign [Shortest $type $magnitude] digits power
        set point [expr {[string length $digits] + $power}]
        if {$point > 21 || $point < -5} {
            set mantissa [string trimright [string index $digits 0].[string range $digits 1 end] .]
            return $sign${mantissa}e[format %+d [expr {$point - 1}]]
        } elseif {$power >= 0} {
            return $sign$digits[string repeat 0 $power]
        } elseif {$point > 0} {
            return $sign[string range $digits 0 $point-1].[string range $digits $point end]
        }
        return ${sign}0.[string repeat 0 [expr {-$point}]]$digits
    }

    # Bisects for the fewest digits that read back as the magnitude, and returns them with their power of ten.
    proc Shortest {type magnitude} {
        set tooFew 0
        set enough [expr {$type eq "f" ? 10 : 18}]
        while {$enough - $tooFew > 1} {
            set count [expr {($tooFew + $enough) / 2}]
            lassign [split [string map {. {}} [format %.*e [expr {$count - 1}] $magnitude]] e] nearest power
            set power [expr {[scan $power %d] - $count + 1}]
            # Floats lie further apart above a power of two, so the decimal above can do where the nearest fails.
            foreach digits [list $nearest [expr {$nearest + 1}]] {
                if {[Narrow $type [NearestDouble $digits $power]] == $magnitude} {
                    set shortest [list $digits $power]
                    set enough $count
                    break
                }
            }
            if {$enough != $count} {
                set tooFew $count
            }
        }
        return $shortest
    }

    # The double nearest to digits * 10 ** power, with ties to even.
    proc NearestDouble {digits power} {
        if {$digits < 2 ** 53 && abs($power) <= 18} {
            return [expr {$power < 0 ? double($digits) / 10 ** -$power : double($digits) * 10 ** $power}]
        } elseif {$digits == 0 || $power < -1200} {
            return 0.0
        } elseif {$power > 308} {
            return Inf
        }
        # Counted in the smallest double, 2 ** -1074, the result is an integer with 53 significant bits.
        set numerator [expr {$digits * 10 ** max($power, 0) << 1074}]
        set unit [expr {10 ** max(-$power, 0)}]
        set shift [expr {max([BitLength [expr {$numerator / $unit}]] - 53, 0)}]
        set unit [expr {$unit << $shift}]
        set mantissa [expr {$numerator / $unit}]
        if {2 * ($numerator % $unit) + $mantissa % 2 > $unit} {
            incr mantissa
        }
        expr {$mantissa * 2.0 ** ($shift - 1074)}
    }

    proc BitLength {number} {
        set length 0
        for {set step 4096} {$step > 0} {set step [expr {$step / 2}]} {
            if {$number >> ($length + $step - 1) > 0} {
                incr length $step
            }
        }
        return $length
    }

    # Rounds a magnitude to float32 for the type f. `binary format` alone would clamp one that overflows.
    proc Narrow {type magnitude} {
        if {$type eq "f"} {
            if {$magnitude >= 2.0 ** 128 - 2.0 ** 103} {
                return Inf
            }
            binary scan [binary format R $magnitude] R magnitude
        }
        return $magnitude
    }
}

# The text encoding. Bad input throws {ZSTAR code}, with a code of TEXT-18.

namespace eval zstar::text {
    variable escapes [dict create \" {\"} \\ {\\} \b {\b} \t {\t} \n {\n} \f {\f} \r {\r}]
    variable unescapes [dict create {\/} / {*}[lreverse $escapes]]
    for {set code 0} {$code < 0x20} {incr code} {
        set escapes [dict merge [dict create [format %c $code] [format {\u%04x} $code]] $escapes]
    }
    unset code

    proc items {signature} {
        set items [regexp -all -inline {(?:\[(?:\*|[1-9][0-9]{0,4}))?[ilfdsb]} [string range $signature 0 254]]
        if {[join $items ""] ne $signature} {
            throw {ZSTAR bad-signature} "a signature is up to 255 characters of items such as i, s, \[3f and \[*s"
        }
        foreach length [regexp -all -inline {[0-9]+} $signature] {
            if {$length > 65535} {
                throw {ZSTAR bad-signature} "a fixed array has at most 65535 values"
            }
        }
        return $items
    }

    proc encode {name signature values} {
        set lines [list [string trimright "0 0 $name $signature"]]
        foreach item [items $signature] value $values {
            if {[string length $item] == 1} {
                set value [list $value]
            } elseif {[string index $item 1] eq "*"} {
                lappend lines [llength $value]
            }
            foreach scalar $value {
                lappend lines [Spell [string index $item end] $scalar]
            }
        }
        return [join $lines \n]\n\n
    }

    proc Spell {type value} {
        variable escapes
        switch $type {
            i - l {format %lld $value}
            f - d {zstar::float::spell $type $value}
            s {
                if {[regexp {^$|^[\" ]| $|[\x00-\x1f]} $value]} {
                    return \"[string map $escapes $value]\"
                }
                return $value
            }
            b {
                if {$value eq ""} {
                    return {""}
                }
                binary encode base64 $value
            }
        }
    }

    proc ParseScalar {type line} {
        switch $type {
            i {ParseInteger $line -2147483648 2147483647}
            l {ParseInteger $line -9223372036854775808 9223372036854775807}
            f - d {zstar::float::parse $type [string trim $line " \t"]}
            s {ParseString $line}
            b {ParseBytes $line}
        }
    }

    # `scan` reads decimal, where `expr` would take 010 for eight.
    proc ParseInteger {line min max {code bad-value}} {
        if {[regexp {^[ \t]*[+-]?0*[0-9]{1,19}[ \t]*$} $line]} {
            set value [scan $line %lld]
            if {$min <= $value && $value <= $max} {
                return $value
            }
        }
        throw [list ZSTAR $code] "expected an integer from $min to $max"
    }

    proc ParseString {line} {
        variable unescapes
        if {![zstar::utf8::valid $line]} {
            throw {ZSTAR bad-value} "the string is not UTF-8"
        } elseif {[string index $line 0] ne "\""} {
            return $line
        } elseif {![regexp {^\"(?:[^\"\\\x00-\x1f]|\\[\"\\/bfnrt]|\\u[0-9A-Fa-f]{4})*\"$} $line]} {
            throw {ZSTAR bad-value} "a line that begins with a quote must be one JSON string"
        }
        set string ""
        set pattern {[^\\]+|\\[^u]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....}
        foreach piece [regexp -all -inline $pattern [string range $line 1 end-1]] {
            switch [scan $piece {\u%4x\u%4x} first second] {
                1 {
                    if {0xd800 <= $first && $first <= 0xdfff} {
                        throw {ZSTAR bad-value} "the string has half of a surrogate pair"
                    }
                    append string [zstar::utf8::fromCodePoint $first]
                }
                2 {append string [zstar::utf8::fromCodePoint [expr {0x10000 + ($first % 1024 << 10) + $second % 1024}]]}
                default {append string [string map $unescapes $piece]}
            }
        }
        return $string
    }

    proc ParseBytes {line} {
        if {$line eq {""}} {
            return ""
        } elseif {[string length $line] % 4 != 0 || ![regexp {^[A-Za-z0-9+/]+={0,2}$} $line]} {
            throw {ZSTAR bad-value} "expected padded base64"
        }
        binary decode base64 $line
    }

    proc Fields {header} {
        regexp -all -inline {[^ \t]+} $header
    }

    # Returns the name and the signature, which is not yet checked.
    proc ParseHeader {header} {
        set fields [Fields $header]
        lassign $fields address port name signature
        if {[llength $fields] ni {3 4} || ![regexp {^[A-Za-z][A-Za-z0-9_.-]{0,63}$} $name]} {
            throw {ZSTAR bad-header} "expected an address, a port, a name and a signature, as in: 0 0 chatMSG si"
        }
        ParseInteger $address 0 4294967295 bad-header
        ParseInteger $port 0 65535 bad-header
        list $name $signature
    }

    # Turns the lines of one message, of which the header has the number `first`, into a message or a fault.
    proc Decode {lines first} {
        set at 0
        set context ""
        set values {}
        try {
            lassign [ParseHeader [lindex $lines 0]] name signature
            foreach item [items $signature] {
                set context "item [expr {[llength $values] + 1}] ($item) of $name: "
                set type [string index $item end]
                set count [string range $item 1 end-1]
                if {$item eq $type} {
                    lappend values [ParseScalar $type [DataLine $lines [incr at]]]
                    continue
                } elseif {$count eq "*"} {
                    set count [ParseInteger [DataLine $lines [incr at]] 0 4294967295]
                }
                set array {}
                while {[llength $array] < $count} {
                    lappend array [ParseScalar $type [DataLine $lines [incr at]]]
                }
                lappend values $array
            }
            set context ""
            if {[incr at] < [llength $lines]} {
                throw {ZSTAR bad-count} "expected the empty line that ends $name"
            }
        } trap ZSTAR {cause options} {
            return [Fault [lindex [dict get $options -errorcode] 1] [incr first $at] $context$cause [lindex $lines 0]]
        }
        dict create name $name signature $signature values $values
    }

    proc DataLine {lines at} {
        if {$at >= [llength $lines]} {
            throw {ZSTAR bad-count} "the message ends before this value"
        }
        lindex $lines $at
    }

    # A fault keeps the name in its header for CONN-3 and CONN-18. After a fatal one, nothing more may be read.
    proc Fault {code line cause header {fatal false}} {
        dict create fault $code explanation "line $line: $cause" name [lindex [Fields $header] 2] fatal $fatal
    }

    # The state of one direction of a connection, for `feed` and `finish`.
    proc reader {} {
        dict create partial "" lines {} size 0 number 1 atStart true sawHeader false
    }

    # Gives bytes to the reader in that variable, and returns the messages and faults that they complete.
    proc feed {readerVar bytes} {
        upvar 1 $readerVar reader
        set results {}
        dict with reader {
            if {$atStart} {
                set mark $::zstar::utf8::byteOrderMark
                set bytes $partial$bytes
                set partial ""
                if {[string length $bytes] < 3 && [string equal -length [string length $bytes] $bytes $mark]} {
                    set partial $bytes
                    return {}
                }
                regsub ^$mark $bytes "" bytes
                set atStart false
            }
            foreach piece [regexp -all -inline {[^\n]*\n|[^\n]+} $bytes] {
                append partial $piece
                if {[incr size [string length $piece]] > $::zstar::maxMessage} {
                    return [lappend results [Fault too-large $number "the limit is $::zstar::maxMessage bytes" "" true]]
                } elseif {[string index $piece end] ne "\n"} {
                    break
                }
                set line [string range $partial 0 [expr {[string index $partial end-1] eq "\r" ? "end-2" : "end-1"}]]
                set partial ""
                if {[llength $lines] == 0 && [string trim $line " \t"] eq ""} {
                    set size 0
                } elseif {$line eq ""} {
                    lappend results [Decode $lines [expr {$number - [llength $lines]}]]
                    set lines {}
                    set size 0
                } elseif {!$sawHeader && [catch {ParseHeader $line} cause]} {
                    # A bad first header closes the connection, since the peer speaks another protocol (CONN-16).
                    return [list [Fault bad-header $number $cause "" true]]
                } else {
                    set sawHeader true
                    lappend lines $line
                }
                incr number
            }
        }
        return $results
    }

    # Returns the fault, if any, that the end of the input makes (TEXT-22).
    proc finish {reader} {
        dict with reader {}
        if {[llength $lines] > 0 || ![regexp {^[ \t]*\r?$} $partial]} {
            list [Fault bad-count $number "the input ends inside a message" [lindex [lappend lines $partial] 0]]
        }
    }
}

# The catalogue

namespace eval zstar::catalogue {
    # What this server reads, but for ping and pong: the signature, and the defaults of its last items. It ignores
    # every other name (CONN-51).
    variable fromClient {
        hello       {s[*s {"" {}}}
        olleh       {s[*s {"" {}}}
        bye         {s {""}}
        error       {ss {}}
        chatMSG     {si {}}
        control     {ii {}}
    }

    # What a game can send: the signature, and for the scene the family, the aspect (- for a removal) and the
    # index of the id among the values (or =ID for a fixed one).
    variable fromServer {
        controlDef     {ssiiii control definition 2}   controlRemove  {i control - 0}
        channelJoin    {is channel membership 0}       channelLeave   {i channel - 0}
        object         {ii[3f object position 0}       objectMove     {ii[3ffi object position 0}
        objectRotation {i[3f object rotation 0}        objectLaunch   {ii[3f[3f[3ff object position 0}
        objectTurn     {i[3ffi object rotation 0}      objectScale    {i[3ffi object scale 0}
        objectColor    {i[4ffi object color 0}         objectMaterial {iif object material 0}
        objectParent   {ii object parent 0}            objectRemove   {i object - 0}
        objectDef      {si mesh source 1}              meshVRML       {si mesh source 1}
        meshAC3D       {si mesh source 1}              meshShape      {is[3f mesh source 0}
        meshText       {isff mesh source 0}            meshInline     {i[*f[*i[*f[*f mesh source 0}
        load3DS        {s mesh source =-1}             meshRemove     {i mesh - 0}
        textureSet     {si texture source 1}           textureRemove  {i texture - 0}
        camera         {[3f[3fffi camera view =0}      cameraParent   {i camera parent =0}
        light          {is[3ff[3ff light source 0}     lightRemove    {i light - 0}
        fog            {[3fff world fog =0}            sky            {[3f world sky =0}
        hudText        {is[2ff[4f hud content 0}       hudBox         {i[2f[2f[4f hud content 0}
        hudRemove      {i hud - 0}                     soundDef       {is sound source 0}
        soundTone      {isfff sound source 0}          soundRemove    {i sound - 0}
        objectTrack    {ii[3iii object position 0}     walkBody       {ii[3ffffffff walk body =0}
        walkAt         {i[3f[3fi walk place =0}        walkFace       {ff walk face =0}
        walkRemove     {"" walk - =0}
        soundPlay if   soundAt i[3ff   primary s   contact s   loadScript s   tclcmd s   loadJar s
    }

    # Encodes a message of the catalogue. Optional values can be left off.
    proc encode {name args} {
        variable fromClient
        variable fromServer
        set items [zstar::text::items [lindex [dict get [dict merge $fromServer $fromClient] $name] 0]]
        zstar::text::encode $name [join [lrange $items 0 [llength $args]-1] ""] $args
    }

    # The values of a client's message, with defaults filled in and extra items dropped (CONN-14).
    proc values {message} {
        variable fromClient
        dict with message {}
        lassign [dict get $fromClient $name] expected defaults
        set wanted [zstar::text::items $expected]
        set given [lrange [zstar::text::items $signature] 0 [llength $wanted]-1]
        set missing [expr {[llength $wanted] - [llength $given]}]
        if {$missing > [llength $defaults] || [join $given] ne [join [lrange $wanted 0 end-$missing]]} {
            throw {ZSTAR wrong-signature} "$name has the signature $expected"
        }
        list {*}[lrange $values 0 [llength $given]-1] {*}[lrange $defaults [expr {[llength $defaults] - $missing}] end]
    }
}

# The server. A connection's state is the array zstar::peer.SOCKET, whose phase is greeting, open or closing.

namespace eval zstar {
    variable maxPlayers 256
    variable maxSockets 768 ;# Tcl's event loop cannot watch descriptors past 1023
    variable maxQueue [expr {2 << 20}]
    variable maxNameBytes 48
    variable greetingMs 60000
    variable lingerMs 10000

    variable serverName ""
    variable onControl {}
    variable players {}
    variable controls {}
    variable scene {}
    variable lastId 0

    # Starts the server and returns its port. `controlCommand` is called with the id and value of each control used.
    proc listen {host port name controlCommand} {
        variable serverName $name
        variable onControl $controlCommand
        lindex [chan configure [socket -server [namespace code Accept] -myaddr $host $port] -sockname] 2
    }

    # Sends everyone a message that only servers send, and keeps it for later players if it has a key (SCENE-4).
    proc publish {name args} {
        variable scene
        variable controls
        set bytes [catalogue::encode $name {*}$args]
        lassign [dict get $catalogue::fromServer $name] -> family aspect idAt
        if {$family ne ""} {
            set id [expr {[string match =* $idAt] ? [string range $idAt 1 end] : [lindex $args $idAt]}]
            foreach key [dict keys $scene "$family $id [string map {- *} $aspect]"] {
                dict unset scene $key
            }
            if {$aspect ne "-"} {
                dict set scene "$family $id $aspect" $bytes
            }
        }
        switch $name {
            controlDef {dict set controls $id [lrange $args 3 4]}
            controlRemove {dict unset controls $id}
        }
        Broadcast $bytes
    }

    proc Accept {socket address port} {
        variable maxSockets
        variable greetingMs
        chan configure $socket -blocking false -translation binary -buffersize 16384
        if {[llength [chan names sock*]] > $maxSockets} {
            catch {chan puts -nonewline $socket [catalogue::encode error refused "the server is full"]}
            catch {chan close $socket}
            return
        }
        namespace upvar ::zstar peer.$socket peer
        array set peer [list phase greeting reader [text::reader] queue "" timer "" inputEnded false]
        SetTimer $socket $greetingMs Fail $socket timeout "no greeting came"
        chan event $socket readable [namespace code [list Read $socket]]
    }

    proc SetTimer {socket ms args} {
        namespace upvar ::zstar peer.$socket peer
        after cancel $peer(timer)
        set peer(timer) [after $ms [namespace code $args]]
    }

    # Reads a little at a time, so that every connection gets its turn.
    proc Read {socket} {
        namespace upvar ::zstar peer.$socket peer
        if {[catch {chan read $socket 4096} bytes]} {
            return [Drop $socket]
        }
        if {$peer(phase) ne "closing"} {
            Receive $socket [text::feed peer(reader) $bytes]
        }
        if {[chan eof $socket]} {
            set peer(inputEnded) true
            chan event $socket readable {}
            Receive $socket [text::finish $peer(reader)]
            Close $socket
            if {$peer(queue) eq ""} {
                Drop $socket
            }
        }
    }

    proc Receive {socket messages} {
        namespace upvar ::zstar peer.$socket peer
        foreach message $messages {
            if {$peer(phase) eq "closing"} {
                break
            }
            try {
                Handle $socket $message
            } trap ZSTAR {explanation options} {
                set code [lindex [dict get $options -errorcode] 1]
                if {$peer(phase) eq "greeting"} {
                    # A faulty greeting gets its error, and then the connection closes (CONN-3).
                    Fail $socket $code $explanation
                } elseif {[dict get $message name] ne "error"} {
                    # A faulty message gets exactly one error, unless it is an error itself (CONN-15, CONN-18).
                    Send $socket [catalogue::encode error $code $explanation]
                }
            } on error {- options} {
                puts stderr [dict get $options -errorinfo]
                Send $socket [catalogue::encode error internal "the server failed to handle that message"]
            }
        }
    }

    proc Handle {socket message} {
        namespace upvar ::zstar peer.$socket peer
        dict with message {}
        if {[info exists fault] && $fatal} {
            return [Fail $socket $fault $explanation]
        }
        if {$peer(phase) eq "greeting" && $name ni {hello olleh}} {
            # Any other first message implies an empty hello (CONN-4).
            Admit $socket "" {}
        }
        if {[info exists fault]} {
            throw [list ZSTAR $fault] $explanation
        }
        switch $name {
            hello - olleh {
                if {$peer(phase) ne "greeting"} {
                    throw {ZSTAR not-allowed} "a connection has only one greeting"
                }
                Admit $socket {*}[catalogue::values $message]
            }
            bye {
                catalogue::values $message
                Close $socket
            }
            ping {Send $socket [text::encode pong $signature $values]}
            chatMSG {Chat $peer(name) {*}[catalogue::values $message]}
            control {Control {*}[catalogue::values $message]}
        }
    }

    proc Admit {socket name options} {
        namespace upvar ::zstar peer.$socket peer players players lastId lastId
        variable maxPlayers
        variable maxNameBytes
        variable serverName
        variable scene
        if {[lsearch -glob $options gather=*] >= 0} {
            # A server that is not configured for a gathered link refuses it (ROUTE-15).
            throw {ZSTAR refused} "this server takes no gathered link"
        } elseif {[dict size $players] >= $maxPlayers} {
            throw {ZSTAR refused} "the server is full"
        }
        incr lastId
        # A name loses its control characters, and its length is limited (CONN-40).
        set name [string trim [utf8::head [regsub -all $utf8::control $name ""] $maxNameBytes] " "]
        if {$name eq ""} {
            set name guest$lastId
        }
        set peer(name) $name
        set peer(phase) open
        after cancel $peer(timer)
        dict set players $socket $lastId
        Send $socket [catalogue::encode olleh $serverName [list version=1 room=main player=$name id=$lastId]]
        Send $socket [join [dict values $scene] ""]
    }

    proc Chat {name text channel} {
        variable maxMessage
        if {$channel != 0} {
            # Chat for a channel that the sender is not in must not be passed on (CONN-28).
            throw {ZSTAR not-allowed} "you are not in channel $channel"
        }
        set bytes [catalogue::encode chatMSG "$name: $text" 0]
        if {[string length $bytes] <= $maxMessage} {
            return [Broadcast $bytes]
        }
        # A line that is too large for one message is split (CONN-39).
        set half [utf8::head $text [expr {[string length $text] / 2}]]
        Chat $name $half 0
        Chat $name [string range $text [string length $half] end] 0
    }

    # Ignores a control that is not defined, and clamps the value of any other (CONN-30).
    proc Control {id value} {
        variable controls
        variable onControl
        if {[dict exists $controls $id]} {
            lassign [dict get $controls $id] min max
            uplevel #0 [list {*}$onControl $id [expr {max($min, min($max, $value))}]]
        }
    }

    proc Broadcast {bytes} {
        variable players
        foreach socket [dict keys $players] {
            Send $socket $bytes
        }
    }

    proc Send {socket bytes} {
        namespace upvar ::zstar peer.$socket peer maxQueue maxQueue
        if {$peer(phase) eq "closing"} {
            return
        }
        append peer(queue) $bytes
        chan event $socket writable [namespace code [list Write $socket]]
        if {[string length $peer(queue)] > $maxQueue} {
            # Drops the queue of a slow reader (CONN-38). The first message stays, since a part of it may be on its way.
            set peer(queue) [string range $peer(queue) 0 [string first \n\n $peer(queue)]+1]
            Fail $socket too-slow "you fell $maxQueue bytes behind"
        }
    }

    # Writes no more than a writable socket takes at once, because what Tcl itself has queued cannot be discarded.
    proc Write {socket} {
        namespace upvar ::zstar peer.$socket peer lingerMs lingerMs
        try {
            chan puts -nonewline $socket [string range $peer(queue) 0 16383]
            chan flush $socket
            set peer(queue) [string range $peer(queue) 16384 end]
            if {$peer(queue) eq ""} {
                chan event $socket writable {}
            }
            if {$peer(phase) ne "closing"} {
                return
            }
            SetTimer $socket $lingerMs Drop $socket
            if {$peer(queue) eq "" && $peer(inputEnded)} {
                Drop $socket
            } elseif {$peer(queue) eq ""} {
                chan close $socket write
            }
        } on error {} {
            Drop $socket
        }
    }

    proc Fail {socket code explanation} {
        Send $socket [catalogue::encode error $code $explanation]
        Close $socket
    }

    # Sends what is queued, then discards input until the client closes too or `lingerMs` have passed (CONN-26).
    proc Close {socket} {
        namespace upvar ::zstar peer.$socket peer players players lingerMs lingerMs
        if {$peer(phase) ne "closing"} {
            set peer(phase) closing
            dict unset players $socket
            SetTimer $socket $lingerMs Drop $socket
            chan event $socket writable [namespace code [list Write $socket]]
        }
    }

    proc Drop {socket} {
        variable players
        after cancel [set ::zstar::peer.${socket}(timer)]
        dict unset players $socket
        unset ::zstar::peer.$socket
        catch {chan close $socket}
    }
}
