#!/bin/bash
# Erlang: a ring of 1,000 processes runs while 16 processes do raw file pwrite and pread on the dirty I/O schedulers.
. "$(dirname "$0")/common.sh"
require_programs erl erlc
cat >benchmark.erl <<'ERLANG'
-module(benchmark).
-export([main/1]).
-define(RING_SIZE, 1000).
-define(FILE_COUNT, 16).

main(Arguments) ->
    [RoundCount, BlockCount] = [list_to_integer(Argument) || Argument <- Arguments],
    StartTime = erlang:monotonic_time(millisecond),
    Monitors = [spawn_monitor(fun() -> run_ring(RoundCount) end) |
                [spawn_monitor(fun() -> verify_file(Index, BlockCount) end) || Index <- lists:seq(1, ?FILE_COUNT)]],
    [receive {'DOWN', Reference, process, Pid, Reason} -> normal = Reason end || {Pid, Reference} <- Monitors],
    io:format("~b ~b~n", [length(Monitors), erlang:monotonic_time(millisecond) - StartTime]),
    halt(0).

run_ring(RoundCount) ->
    First = lists:foldl(fun(_, Next) -> spawn_link(fun() -> forward_tokens(Next, RoundCount) end) end,
                        self(), lists:seq(1, ?RING_SIZE)),
    [begin First ! Round, receive Token -> Token = Round + ?RING_SIZE end end || Round <- lists:seq(1, RoundCount)].

forward_tokens(_, 0) -> ok;
forward_tokens(Next, RemainingCount) ->
    receive Token -> Next ! Token + 1 end,
    forward_tokens(Next, RemainingCount - 1).

verify_file(FileIndex, BlockCount) ->
    {ok, File} = file:open("data" ++ integer_to_list(FileIndex), [raw, binary, read, write]),
    [begin
         Block = binary:copy(<<FileIndex:32, BlockIndex:32>>, 64),
         Offset = BlockIndex rem 256 * 512,
         ok = file:pwrite(File, Offset, Block),
         {ok, Block} = file:pread(File, Offset, 512)
     end || BlockIndex <- lists:seq(1, BlockCount)],
    ok = file:close(File).
ERLANG
export HOME=$TEST_DIR ERL_CRASH_DUMP_SECONDS=0
run_native erlc benchmark.erl >erlc.log 2>&1 || fail "erlc exited with status $?"
run_tested erl -noinput -start_epmd false -run benchmark main "$(scale_count 2000)" "$(scale_count 10000)" >erl.log 2>&1 ||
    fail "erl exited with status $?"
read -r process_count elapsed_ms <erl.log
assert_equal "completed process count" "$process_count" 17
report_metric "$elapsed_ms" ms
