# cmake -Dprogram=PATH -Dversion=VERSION -Doutput=PATH -P make-man-page.cmake
#
# Fills the man page with the program's own --help, so that the two cannot drift apart.

function(read_help result)
  execute_process(COMMAND "${program}" ${ARGN} --help OUTPUT_VARIABLE help
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${help}" PARENT_SCOPE)
endfunction()

# Text that roff shows as it is, so that it can be copied to a shell.
function(verbatim result text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "`" "\\(ga" text "${text}")
  string(REPLACE "\n." "\n\\&." text "\n${text}")
  set(${result} ".PP\n.EX${text}\n.EE" PARENT_SCOPE)
endfunction()

read_help(help)
verbatim(overview "${help}")
# A command is the first word of an indented line, in a column of its own.
string(REGEX MATCHALL "\n  [a-z]+  " names "${help}")
if(NOT names)
  message(FATAL_ERROR "found no command in the output of pmusim --help")
endif()

set(commands "")
foreach(name IN LISTS names)
  string(STRIP "${name}" name)
  read_help(help ${name})
  verbatim(section "${help}")
  string(APPEND commands ".SS ${name}\n${section}\n")
endforeach()
string(STRIP "${commands}" commands)
configure_file("${CMAKE_CURRENT_LIST_DIR}/pmusim.1.in" "${output}" @ONLY)
file(TOUCH "${output}")
