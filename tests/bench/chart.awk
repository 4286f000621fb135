# Draws the benchmark's chart as SVG. Each line of the input has a workload, a driver, and the
# milliseconds without and with clcc, separated by tabs. Each pair of bars has a scale of its own.
BEGIN { FS = "\t"; left = 330; width = 300; step = 32; top = 36 }

function time(ms) { return ms < 1000 ? sprintf("%.3g ms", ms) : sprintf("%.1f s", ms / 1000) }

function bar(y, size, colour, label) {
    body = body sprintf("<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"12\" fill=\"%s\"/>", left, y, size < 1 ? 1 : size, colour)
    body = body sprintf("<text x=\"%.0f\" y=\"%d\">%s</text>\n", left + size + 6, y + 10, label)
}

{
    y = top + (NR - 1) * step
    longest = $3 > $4 ? $3 : $4
    body = body sprintf("<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s, %s</text>\n", left - 10, y + 16, $1, $2)
    bar(y, width * $3 / longest, "#b4b9c0", time($3))
    bar(y + 13, width * $4 / longest, "#1f6fb2", sprintf("%s (%.3g times)", time($4), $3 / $4))
}

END {
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n", top + NR * step + 4
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    printf "<text x=\"%d\" y=\"20\" fill=\"#666\">Without clcc</text>", left
    printf "<text x=\"%d\" y=\"20\" fill=\"#1f6fb2\">With clcc</text>\n", left + 100
    print body "</svg>"
}
