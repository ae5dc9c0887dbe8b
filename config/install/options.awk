# Turns the flags of `tensord --help` into the man page's list of options.
function roff(text) {
    gsub(/-/, "\\-", text)
    return text
}

# A flag and its value end at the first wide gap. A long one has its description on the next line.
/^  --/ {
    line = substr($0, 3)
    gap = index(line, "  ")
    count = split(gap ? substr(line, 1, gap) : line, words, " ")
    print ".TP"
    print "\\fB" roff(words[1]) "\\fR" (count > 1 ? " \\fI" words[2] "\\fR" : "")
    $0 = gap ? substr(line, gap) : ""
}

/^  +[^ ]/ {
    sub(/^ +/, "")
    print "\\&" roff($0)
}
