# Puts STYLE and SCRIPTS into PAGE, and writes the parts before and after its data as C arrays.
cmake_minimum_required(VERSION 3.18)

file(READ ${PAGE} page)
file(READ ${STYLE} style)
foreach(file IN LISTS SCRIPTS)
  file(READ ${file} text)
  string(APPEND script "${text}\n")
endforeach()
string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@script@" "${script}" page "${page}")

string(FIND "${page}" "@data@" at)
string(SUBSTRING "${page}" 0 ${at} head)
math(EXPR at "${at} + 6")
string(SUBSTRING "${page}" ${at} -1 tail)

set(source "/* Generated from the page's sources. */\n")
foreach(part head tail)
  string(HEX "${${part}}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND source "const unsigned char page_${part}[] = {${bytes}0};\n")
endforeach()
file(WRITE ${OUTPUT} "${source}")
