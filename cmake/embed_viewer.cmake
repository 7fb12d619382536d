# A script: joins the files in VIEWER into one page, and writes that as a C string to OUTPUT.

# A content security policy names a hash in base64.
function(policy_hash result text)
  set(digits ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  string(REGEX MATCHALL ... twelve_bit_groups "${hex}00")
  foreach(group IN LISTS twelve_bit_groups)
    foreach(shift 6 0)
      math(EXPR value "(0x${group} >> ${shift}) & 63")
      string(SUBSTRING ${digits} ${value} 1 digit)
      string(APPEND encoded ${digit})
    endforeach()
  endforeach()
  string(REGEX REPLACE .$ = encoded ${encoded})
  set(${result} ${encoded} PARENT_SCOPE)
endfunction()

# The modules become one, so their top-level names must differ, and only main.js may use another's
# while it loads.
file(GLOB modules ${VIEWER}/*.js)
list(REMOVE_ITEM modules ${VIEWER}/main.js)
foreach(module IN LISTS modules ITEMS ${VIEWER}/main.js)
  file(READ ${module} text)
  string(APPEND script "\n${text}")
endforeach()
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")
file(READ ${VIEWER}/style.css style)
policy_hash(script_hash "${script}")
policy_hash(style_hash "${style}")

file(READ ${VIEWER}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" hex)
string(REGEX REPLACE ".." "\\\\x\\0" escaped ${hex})
file(WRITE ${OUTPUT} "const char st_viewer_page[] = \"${escaped}\";\n")
