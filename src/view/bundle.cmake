# Writes PAGE: page.html with the style sheet and the SCRIPTS inside it. The scripts become one module, so
# their top-level names must all differ.
file(READ page.html page)
file(READ page.css style)
foreach(file ${SCRIPTS})
  file(READ ${file} text)
  string(APPEND script "\n${text}")
endforeach()
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")
string(REPLACE "<link rel=\"stylesheet\" href=\"page.css\">" "<style>\n${style}</style>" page "${page}")
string(REPLACE " src=\"main.js\">" ">${script}" page "${page}")
file(WRITE ${PAGE} "${page}")
