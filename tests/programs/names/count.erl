#!/usr/bin/env escript
%% Prints its process id, and spends its time in count_down/2.
-module(count).
-mode(compile).

count_down(0, Sum) -> Sum;
count_down(N, Sum) -> count_down(N - 1, (Sum * 31 + N) band 16#ffffff).

main(_) ->
    io:format("~s~n", [os:getpid()]),
    count_down(150000000, 0).
