# Writes the manual page from the command's own help, so that the two cannot differ.
function(help_of result)
  execute_process(COMMAND ${TOOL} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${help}" PARENT_SCOPE)
endfunction()

set(page ".TH STACKTICK 1 \"\" \"stacktick ${VERSION}\"
.SH NAME
stacktick \\- a sampling profiler for native, Node, JVM, Dart and Python programs
.SH SYNOPSIS
.B stacktick record \\-\\-
.I command
.br
.B stacktick report
.SH DESCRIPTION
.B stacktick record
samples the stacks of a program, with all its threads and children, into a profile.
It needs no flag, rebuild or root.
The other commands read profiles.
")

help_of(overview)
string(REGEX MATCHALL "\n  [a-z]+  " commands "${overview}")
foreach(command IN LISTS commands)
  string(STRIP ${command} command)
  help_of(help ${command})
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "'" "\\(aq" help "${help}")
  string(REPLACE "\n." "\n\\&." help "${help}")
  string(TOUPPER ${command} heading)
  string(APPEND page ".SH ${heading}\n.in 0\n.nf\n${help}.fi\n")
endforeach()

string(APPEND page ".SH ENVIRONMENT
.TP
.B DEBUGINFOD_URLS
Servers from which to fetch debug information. With none, nothing is fetched.
.TP
.B NO_COLOR
Turns colour off.
.SH EXIT STATUS
.B record
ends as its command does, or with 126 or 127 if that cannot be run.
Otherwise, 0 is success, 1 a failure and 2 a usage error.
.SH SEE ALSO
The full manual is in
.IR share/doc/stacktick/docs ,
under the prefix where stacktick is installed.
")
file(WRITE ${OUTPUT} "${page}")
