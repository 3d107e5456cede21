#!/usr/bin/env bats
# A finding's log is enough to judge its trial again.
load common

# Prints the log without its checksums, so that a test can edit it.
unsealed() {
    sed -E '/^# checked /d; s/ sums?=[0-9a-z]+$//' log
}

@test "replay: the checker comes to the same finding from the log alone" {
    while read -r pmu fault options; do
        sim log "pmu=$pmu fault=$fault" "bail=yes $options"
        due=$(sed -nE 's/^# (finding=[a-z]+) .* (mechanism=[a-z-]+).*/\1 \2/p' log | head -n 1)
        run -1 pmudrill replay log
        echo "$pmu $fault: $due"
        [[ -n $due && ${lines[0]} == *": remains: $due expected="* ]]
    done <<EOF
amd-zen2 double-nmi-rare
amd-zen2 latched-nmi-lost skip=overflow/*,stop/*
amd-zen2 nmi-no-wake only=conform/*halt*,nmi/*
amd-zen2 ibs-lost-nmi only=ibs/*
amd-zen2 host-only-gp only=conform/driver-settings
amd-zen2 rdpmc-unprivileged only=conform/rdpmc*
amd-zen4 status-not-set-rare
intel-netburst echo-nmi
intel-core2 no-auto-mask
intel-icelake pebs-double-pmi only=pebs/*
machine-raptor-lake counts-twice
EOF
}

@test "replay: what earlier trials left behind does not make a finding go away" {
    for fault in latched-nmi-doubled start-loses-counts; do
        sim log "pmu=amd-zen2 fault=$fault" "only=nmi/foreign-*,overflow/at-stop"
        run -1 pmudrill replay log
        says " 0 gone"
    done
}

@test "replay: a finding is gone if today's rules tolerate it" {
    sim log "pmu=intel-haswell quirk=fixed0-leak" "strict=yes bail=yes only=overflow/at-global-stop"
    run -1 pmudrill replay log
    run -0 pmudrill replay log strict=no
    says ": gone: "
    run -2 pmudrill replay log strict=perhaps
}

@test "replay: a finding that came after one that is gone, and an error, are no pass" {
    sim log "pmu=intel-haswell quirk=fixed0-leak fault=double-nmi-rare" "strict=yes only=overflow/at-global-stop"
    run ! pmudrill replay log strict=no
    says ": gone: "
    grep -qE ': not judged: finding=unexplained mechanism=doubled' <<<"$output"
    DRILL=$'scenario mine/test\nsweep k 0\nset v 1 / k' sim log pmu=amd-zen2 only=mine/test
    run -2 pmudrill replay log
    says "mine/test: not judged: it ended in an error"
}

@test "replay: the records decide, and not the finding's line" {
    sim log "pmu=amd-zen2 fault=double-nmi" "bail=yes"
    unsealed >same.log
    run -1 pmudrill replay same.log
    unsealed | sed -E '/^# records/s/(nmi|evidence|iret):/other:/g' >no-nmis.log
    run -0 pmudrill replay no-nmis.log
    sed -i 's/whole=yes/whole=no/' no-nmis.log
    run -2 pmudrill replay no-nmis.log
    says "only a part of its trial"
}

@test "replay: a finding that no trial's records show remains as logged" {
    printf '%s\n' "scenario mine/test" "repeat 2" "expect 0 sometimes" >mine.drill
    DRILL=$(<mine.drill) sim log pmu=amd-zen2 only=mine/test
    run -1 pmudrill replay log
    says "mine/test: remains: finding=expectation mechanism=expectation, as logged"
    sim log "pmu=amd-zen2 fault=exit-resets" "only=overflow/at-cpuid"
    run -1 pmudrill replay log
    says "finding=reset"
}

@test "replay: a log that passed has nothing left" {
    run -0 pmudrill replay "$ROOT/tests/format-1/good.log"
}

@test "replay: records that are missing or cannot be read are no answer" {
    run -2 pmudrill replay "$ROOT/tests/format-1/bad.log"
    says "does not have the records"
    sim log "pmu=amd-zen2 fault=double-nmi" "bail=yes"
    for record in future:0:0:0:0:0:0:0 wrmsr:1b:0:0:0:0:0:0 start:3f:0:0:0:0:0:0 sent:0:7fffffff:0:0:0:0:0 nmi:0; do
        unsealed | sed "s/^# records cpu=0 list=/&$record,/" >edited.log
        run -2 pmudrill replay edited.log
        says "cannot read the record '$record'"
    done
}
