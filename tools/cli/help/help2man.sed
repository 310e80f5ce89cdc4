# Marks further usage lines, examples and our own sections in the way that help2man expects.
1,/^$/s/^       \([^ ]\)/  or:  \1/
/^Examples:$/,/^$/{s/^  # //;s/^  /  $ /;}
/^See also:$/,$s/^  //
s/^\(Exit status\|See also\):$/*\1*/
