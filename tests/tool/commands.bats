#!/usr/bin/env bats
# list, lint, and what all commands share.
load common

@test "tool: version, help and unknown commands" {
    run -0 pmudrill --version
    [ "$output" = "pmudrill $(<"$ROOT/VERSION")" ]
    run -0 pmudrill --help
    says run list lint check diff report
    run -2 pmudrill
    run -2 pmudrill drill
    says "unknown command 'drill'"
}

@test "tool: output that cannot be written is no answer" {
    run -2 bash -c 'pmudrill check pass.log >/dev/full'
    says "cannot write to stdout"
}

@test "list: each line is a name and a description" {
    for pair in scenarios:stop/at-the-edge pmus:amd-zen2 faults:double-nmi quirks:skid-jitter policies:sound policies:hwpmc switches:; do
        pmudrill list "${pair%:*}" >entries
        grep -q "^${pair#*:}" entries
        run -1 grep -vE '^[a-z0-9/-]+ +[^ ]' entries
    done
    [ "$(pmudrill list scenarios | wc -l)" = "$(find "$ROOT/scenarios" -name '*.drill' | wc -l)" ]
    run -2 pmudrill list cakes
    says "there is no list 'cakes'"
}

@test "lint: the battery is clean, also as Notepad saves it" {
    run -0 pmudrill lint "$ROOT"/scenarios/*/*.drill "$ROOT"/scenarios/*/*/*.drill "$ROOT"/handlers/*.drill
    [[ $output != *.drill:* ]]
    { printf '\357\273\277'; sed 's/$/\r/' "$ROOT/scenarios/stop/at-the-edge.drill" | head -c -2; } >notepad.drill
    run -0 pmudrill lint notepad.drill
}

@test "lint: a good file gets its number of trials" {
    printf '%s\n' "scenario mine/a" "each counter c" "sweep k 1..10" "sweep j 1, 2" "repeat 3" check >a.drill
    run -0 pmudrill lint a.drill
    [[ $output == *"mine/a: 60 trials for each counter c, on each CPU" ]]
}

@test "lint: each bad file is reported with its place" {
    printf '# A test.\nscenario mine/one\n  frobnicate\n' >one.drill
    : >empty.drill
    run -2 timeout 20 pmudrill lint one.drill absent.drill empty.drill /dev/zero "$ROOT/scenarios/stop/at-the-edge.drill"
    says "one.drill:3:3: " "absent.drill: No such file" "empty.drill:1:1: " "/dev/zero:1:1: "
    [ "${#lines[@]}" = 5 ]
}

@test "lint: every mistake of a file is reported" {
    printf '%s\n' "scenario mine/many" "handler h" "settle" "end" "window user" "execute hlt" "end" "frobnicate" \
        "expect rip" "work 1" >many.drill
    run -2 pmudrill lint many.drill
    [ "$(cut -d: -f2 <<<"$output" | xargs)" = "3 6 8 9" ]
}

@test "lint: the listing of every kind of step assembles to the bytes beside it" {
    {
        printf '%s\n' "scenario mine/all" "each counter c" "window guest" "load c -1" "read v counter c" "rdpmc w 0" \
            "work 3" "work 1000" "branches 5" "cpuid" "locked 1" "trap" "hold 64" mask
        printf 'execute %s\n' hlt sti mov-ss single-step breakpoint page-fault iret syscall rep io init vmmcall
        printf '%s\n' end "run 2"
    } >all.drill
    pmudrill lint --list all.drill >listing
    grep -q 'wrmsr *; line 4 ' listing
    # Its jumps, displacements and pushes are the long forms, which is what keeps a window's layout fixed.
    sed -E '1s/.*/bits 64/; s/\[rsi\+([0-9]+)\]/[dword rsi+\1]/; s/call \[dword /call [/; s/jnz /jnz near /' listing >all.asm
    nasm -f bin -o all.bin all.asm
    od -An -v -tx1 all.bin | tr -d ' \n' | grep -xE "$(awk '!/^;/ { sub(/\.\.\./, "(90)*"); printf "%s", $NF }' listing)"
}

@test "show: a scenario, a policy with its handler, and an event" {
    pmudrill show scenario STOP/at-the-edge | cmp - "$ROOT/scenarios/stop/at-the-edge.drill"
    run -0 pmudrill show policy freebsd-2016
    says "* force-enable" "  stop-at-once"
    run -0 pmudrill show policy linux,perf
    says "* stop-waits" "handler perf"
    lacks latency-window
    run -0 pmudrill show event cycles
    says "amd: 0x0076" "intel: 0x003c"
    for kind in scenario policy event cake; do
        run -2 pmudrill show "$kind" nothing
    done
}
