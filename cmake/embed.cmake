# Writes OUTPUT, a C file that implements base/embedded.h for the comma-separated FILES under ROOT.
string(REPLACE "," ";" FILES "${FILES}")
set(arrays "")
set(lookups "")
set(number 0)
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file${number}[] = {${bytes}0};\n")
  string(APPEND lookups "    if (strcmp(path, \"${path}\") == 0)\n"
         "        return (struct slice){(const char *)file${number}, sizeof file${number} - 1};\n")
  math(EXPR number "${number} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n\n${arrays}\n"
     "struct slice embedded_file(const char *path)\n{\n${lookups}    return SLICE(\"\");\n}\n")
