/* What the parser says of bad text, and where. In these cases '@' marks the place and is no part of the text.
 */
#include "src/hal/window.h"
#include "src/script/file.h"
#include "src/script/parse.h"
#include "tests/unit/core_test.h"

struct mistake {
    const char *text, *message;
};

static struct scenario scenario;
static struct script_error error;
static char text[SCRIPT_MAX_BYTES + 2];

static bool parses(void)
{
    return script_parse(&scenario, text, strlen(text), &error);
}

static void check_mistakes(const char *start, const struct mistake *mistakes, size_t count)
{
    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        text_format(text, sizeof text, "%s%s", start, mistake->text);
        unsigned line = 1;
        unsigned column = 1;
        char *mark = text;
        for (; *mark != '@'; mark++) {
            line += *mark == '\n';
            column = *mark == '\n' ? 1 : column + 1;
        }
        memmove(mark, mark + 1, strlen(mark));
        if (parses())
            fail_msg("'%s' was accepted", mistake->text);
        if (error.line != line || error.column != column || !strstr(error.message, mistake->message))
            fail_msg("'%s': expected %u:%u: %s, got %u:%u: %s", mistake->text, line, column, mistake->message,
                     error.line, error.column, error.message);
    }
}

TEST(mistakes_with_like_let_and_names)
{
    static const struct mistake mistakes[] = {
        {"like @conform/nothing", "no built-in scenario is named 'conform/nothing'"},
        {"like @conform/carry-many", "is like another scenario itself"},
        {"like conform/carry\n@check", "this one can have none"},
        {"let spam 5\n@like conform/carry", "has no 'spam' to replace"},
        {"let cpuids 1000\n@like overflow/at-cpuid", "expected a number from 1 to 64"},
        {"let n @n\ncheck", "expected a number, a variable or a term"},
        {"let n 1\nset @n 2", "is in use already"},
        {"expect 1 as one\nexpect 2 as @one", "another expectation has this name"},
    };
    check_mistakes("scenario t\n", mistakes, COUNT_OF(mistakes));
}

TEST(mistakes_with_break_hooks_and_variables_for_each_counter)
{
    static const struct mistake mistakes[] = {
        {"@break", "must stand in a 'loop' or a 'for'"},
        {"cpus 2\nloop 2\n@break\nend", "must stay in step"},
        {"handler h\nif 1\n@on stop c\nend\nend\nend", "directly in the handler"},
        {"handler h\non stop c\nend\non @stop d\nend\nend", "has this block already"},
        {"handler h\non load c\n@claim\nend\nend", "in an 'on' block"},
        {"handler h\nset a\non load c\nset a @rip\nend\nend", "is about an NMI"},
        {"handler h\nset v[]\nset a v@\nend", "'[' and a counter"},
        {"handler h\nset v[]\nfor counter c\nset a v[c@\nend\nend", "']'"},
    };
    check_mistakes("scenario t\n", mistakes, COUNT_OF(mistakes));
}

TEST(mistakes_in_the_file_as_a_whole)
{
    static const struct mistake mistakes[] = {
        {"@", "expected 'scenario NAME', found the end of the file"},
        {"@# only a comment\n", "expected 'scenario NAME'"},
        {"\n  @settle", "expected 'scenario', found 'settle'"},
        {"scenario@", "expected the scenario's name"},
        {"scenario a@:b", "found ':'"},
        {"scenario a @b", "expected the end of the line, found 'b'"},
        {"scenario @setup", "the log uses this name"},
        {"scenario @ledger/x", "the log uses this name"},
        {"scenario a\r\n\r\n@scenario b", "a file holds one scenario"},
        {"scenario a\n@repeat 2\n", "expected a statement, found the end of the file"},
        {"scenario a\n@if 1\nloop 2\nend\n", "expected an 'end' for this block"},
        {"scenario a\nwork@\xC2\xA0 5", "byte 0xc2 is not printable ASCII"},
        {"scenario a\nskip \"@\x1B\"", "byte 0x1b"},
        {"@\xFF\xFEs", "UTF-16"},
        {"@\xFE\xFF", "UTF-16"},
    };
    check_mistakes("", mistakes, COUNT_OF(mistakes));
    assert_false(script_parse(&scenario, "s\0c\0", 4, &error));
    assert_contains(error.message, "UTF-16");
}

TEST(mistakes_in_the_header)
{
    static const struct mistake mistakes[] = {
        {"require @speed", "expected 'intel', 'amd'"},
        {"require counters @49", "expected a number from 1 to 48, found 49"},
        {"require amd\nrequire no @amd", "an earlier line requires the opposite"},
        {"cpus @0", "from 1 to 4096"},
        {"cpus 2\neach @cpu", "an earlier line has said how many CPUs"},
        {"each @core", "expected 'cpu' or 'counter'"},
        {"one @c", "expected 'counter', found 'c'"},
        {"each counter@", "expected a name, found the end of the line"},
        {"each counter c @fast", "expected 'general', 'fixed', 'narrow', 'wide', 'aliased', 'precise'"},
        {"each counter c\nsweep @c 1", "the name 'c' is in use already"},
        {"sweep @blame 1", "the log uses this word as a key"},
        {"sweep k 5..@4", "the range is empty"},
        {"sweep k 1..4 step @0", "expected a number from 1 to"},
        {"sweep k 1,@", "expected a number, a variable or a term"},
        {"sweep k 1\nsweep j @k", "expected a constant"},
        {"sweep k 1..@100000001", "too many trials"},
        {"sweep k 1 << 63..@(1 << 63) - 1", "too many trials"},
        {"sweep k 1..10000\nrepeat @10001", "too many trials"},
        {"repeat @0", "from 1 to 100000000"},
        {"repeat 2\n@repeat 3", "an earlier line has set this already"},
        {"handler ack\n@handler none", "an earlier line has set this already"},
        {"handler linux\n@settle", "only 'driver', 'ack' and 'none' are built in"},
        {"event e @any", "'software' or a raw event"},
        {"event e cycles @often", "expected 'period', 'counters', 'user', 'kernel'"},
        {"event e cycles period @0", "expected a number from 1 to"},
        {"task t @e", "expected an event that 'event' declared, or 'per-cpu'"},
        {"event e cycles\ntask t e @e", "this event is listed twice"},
        {"settle\n@repeat 2", "'repeat' belongs before the first statement"},
        {"explore 2\n@settle", "can have no body"},
        {"on @1\nend", "CPU 1 does not exist: a trial of this scenario has 1"},
        {"cpus 2\nsend @2", "CPU 2 does not exist"},
        {"cpus 2\n@move", "it needs 'cpus all'"},
    };
    check_mistakes("scenario t\n", mistakes, COUNT_OF(mistakes));
}

#define HEADER "scenario t\nsweep k 1..9\neach counter c\nevent e cycles\ntask t e\n"

TEST(mistakes_in_statements)
{
    static const struct mistake mistakes[] = {
        {"\t@strat c", "expected a statement, found 'strat'"},
        {"@end", "'end' without a block"},
        {"@else", "'else' without an 'if'"},
        {"loop 2\n@else", "'else' without an 'if'"},
        {"if k\nelse\n@else", "'else' without an 'if'"},
        {"if k\nloop 2\n@sync", "every CPU must reach this line"},
        {"loop @10000001", "from 0 to 10000000"},
        {"for counter d\nend\nstop @d", "expected a counter"},
        {"window\n@settle", "expected 'end' or a step of a window"},
        {"window\n@window", "expected 'end' or a step of a window"},
        {"window user\n  @stop c", "the driver does not run in ring 3"},
        {"window\n@run 5", "this window is not"},
        {"window\nread v counter c\nwrite counter c 1 + @v", "use 'v' after its 'end'"},
        {"try @stop c", "expected 'write', 'read'"},
        {"user @settle", "expected 'write', 'read'"},
        {"load @k 1", "expected a counter"},
        {"load c 1 period @1 << 31", "from 1 to 2147483647"},
        {"start c @software", "'any' or a raw event"},
        {"start c any @loudly", "expected 'interrupt', 'precise', 'user'"},
        {"stop c @now", "expected 'enable', 'zero', 'rings' or 'global'"},
        {"write @escr 1", "expected a register"},
        {"write alias @global-control 1", "expected a register"},
        {"write msr @0x1B 0", "MSR 0x1b is not a register of any PMU"},
        {"write msr @0x1000000C1 0", "is not a register of any PMU"},
        {"read @k counter c", "the name 'k' is in use already"},
        {"work @-1", "from 0 to 10000000, found -1"},
        {"work @10000001", "from 0 to 10000000"},
        {"cpuid @65", "from 1 to 64"},
        {"cpuid @k", "expected a constant"},
        {"locked @33", "from 1 to 32"},
        {"route @smi", "expected 'nmi' or 'vector'"},
        {"allow @rdtsc", "expected 'rdpmc'"},
        {"await @65", "from 1 to 64"},
        {"switch @e", "expected a task"},
        {"add@", "expected an event"},
        {"remove e @t", "expected an event"},
        {"rewind e @0", "expected a number from 1 to"},
        {"skip @because", "expected a reason between double quotes"},
        {"skip \"@because", "expected a reason between double quotes"},
        {"skip \"@\"", "expected a reason between double quotes"},
        {"expect k @often", "expected 'always', 'never', 'usually' or 'sometimes'"},
        {"expect k blame @me", "expected 'platform' or 'driver'"},
        {"cover overflow none @nmis", "expected 'before-stop'"},
        {"cover overflow @sideways", "expected 'before-stop'"},
        {"cover overflow@", "found the end of the line"},
        {"tally @5 when k", "expected a name"},
        {"quirk slow @k", "expected 'when'"},
    };
    check_mistakes(HEADER, mistakes, COUNT_OF(mistakes));
}

TEST(mistakes_in_expressions)
{
    static const struct mistake mistakes[] = {
        {"1 +@", "expected a number, a variable or a term, found the end of the line"},
        {"@nmi", "expected a number, a variable or a term, found 'nmi'"},
        {"@e", "expected a number, a variable or a term"},
        {"(1@", "expected ')'"},
        {"value(c@", "expected ')'"},
        {"value @e", "expected a counter"},
        {"total @c", "expected an event"},
        {"has @luck", "expected 'intel'"},
        {"0x@g", "expected a hexadecimal digit"},
        {"10@k", "expected a digit"},
        {"@18446744073709551616", "does not fit in 64 bits"},
        {"@0x10000000000000000", "does not fit in 64 bits"},
        {"k / @0", "division by zero"},
        {"1 < k @< 3", "expected the end of the line"},
        {"k @&& k", "expected 'and', found '&&'"},
        {"k @|| k", "expected 'or', found '||'"},
        {"k @= 1", "expected '==', found '='"},
        {"(k @=> 1)", "expected '>=', found '=>'"},
        {"k @=< 1", "expected '<=', found '=<'"},
        {"1@.5", "found '.5'"},
        {"1@,000", "found ',000'"},
    };
    check_mistakes(HEADER "set v ", mistakes, COUNT_OF(mistakes));
}

/* `piece` and `closing` are each repeated. A '$' in a piece is its number. */
struct limit {
    unsigned most;
    const char *start, *piece, *middle, *closing, *message;
};

static void build(const struct limit *limit, unsigned count)
{
    const char *number = strchr(limit->piece, '$');
    int head = (int)(number ? (size_t)(number - limit->piece) : strlen(limit->piece));
    text_format(text, sizeof text, "%s", limit->start);
    char *end = text + strlen(text);
    for (unsigned i = 0; i < count; i++, end += strlen(end))
        text_format(end, (size_t)(text + sizeof text - end), number ? "%.*s%u%s" : "%.*s", head, limit->piece,
                    i, number ? number + 1 : "");
    text_append(text, sizeof text, "%s", limit->middle);
    for (unsigned i = 0; *limit->closing && i < count; i++)
        text_append(text, sizeof text, "%s", limit->closing);
}

#define NAMED "scenario t\n"
#define NINE_EVENTS                                                                                          \
    "event e0 cycles\nevent e1 cycles\nevent e2 cycles\nevent e3 cycles\nevent e4 cycles\nevent e5 cycles\n" \
    "event e6 cycles\nevent e7 cycles\nevent e8 cycles\n"

TEST(each_limit_can_be_reached_and_not_passed)
{
    static const struct limit limits[] = {
        {SCRIPT_MAX_BYTES - 18, NAMED "check\n#", "#", "", "", "the file is too large"},
        {SCRIPT_MAX_LINE - 6, NAMED "work ", " ", "1   # a comment is free", "", "the line is too long"},
        {SCRIPT_MAX_NAME, "scenario ", "n", "\ncheck", "", "the name is too long"},
        {SCRIPT_MAX_WORD, NAMED "set ", "v", " 1", "", "the name is too long"},
        {SCRIPT_MAX_STATEMENTS, NAMED, "check\n", "", "", "too many statements"},
        {(SCRIPT_MAX_NODES - 1) / 7, NAMED, "set v v + v + v + v\n", "", "",
         "too many numbers and operators"},
        {(SCRIPT_MAX_TEXT - 1) / 81, NAMED,
         "skip \"eighty characters, which is twice as many as forty, and a NUL after them all....\"\n", "",
         "", "too many bytes"},
        {SCRIPT_MAX_DEPTH, NAMED, "loop 1\n", "work 1\n", "end\n", "too many blocks inside each other"},
        {SCRIPT_MAX_VARIABLES, NAMED, "set v$ 1\n", "", "", "too many names"},
        {SCRIPT_MAX_SWEEPS, NAMED, "sweep k$ 1\n", "check", "", "too many sweeps"},
        {SCRIPT_MAX_RANGES - 1, NAMED "sweep k ", "$,", "1\ncheck", "", "too many ranges"},
        {SCRIPT_MAX_COUNTERS, NAMED, "one counter c$\n", "check", "", "too many counters"},
        {SCRIPT_MAX_EVENTS, NAMED, "event e$ cycles\n", "check", "", "too many events:"},
        {SCRIPT_MAX_TASKS, NAMED, "task t$\n", "check", "", "too many tasks"},
        {SCRIPT_MAX_GROUP, NAMED NINE_EVENTS "add", " e$", "", "", "too many events together"},
        {SCRIPT_MAX_WINDOWS, NAMED, "work 1\n", "", "", "too many windows"},
        {WINDOW_MAX_STEPS, NAMED "window\n", "work 1\n", "end", "", "too many steps in a window"},
        {SCRIPT_MAX_MARKS, NAMED, "tally m$ when 1\n", "", "", "too many things to cover and count"},
        {SCRIPT_MAX_RECORDS, NAMED, "record r$ 1\n", "", "", "too many figures to record"},
        {15, NAMED "set v ", "(", "1", ")", "too many brackets"},
        {1, NAMED "cpus 4095", "+1", "\ncheck", "", "from 1 to 4096"},
        {1, NAMED "work 9999999", "+1", "", "", "from 0 to 10000000"},
        {1, NAMED "repeat 2\nsweep k 1..49999999", "+1", "\ncheck", "", "too many trials"},
    };
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
        build(limit, limit->most);
        if (!parses())
            fail_msg("refused within the limit of '%s': %s", limit->message, error.message);
        build(limit, limit->most + 1);
        if (parses())
            fail_msg("accepted past the limit of '%s'", limit->message);
        assert_contains(error.message, limit->message);
    }
}

TEST(what_a_window_has_read_can_be_used_after_it)
{
    text_format(text, sizeof text,
                HEADER "set v 1\nwindow\nwork v\nread v counter c\nend\nwindow\nwork v\nend");
    assert_true(parses());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_with_like_let_and_names),
        cmocka_unit_test(mistakes_with_break_hooks_and_variables_for_each_counter),
        cmocka_unit_test(mistakes_in_the_file_as_a_whole),
        cmocka_unit_test(mistakes_in_the_header),
        cmocka_unit_test(mistakes_in_statements),
        cmocka_unit_test(mistakes_in_expressions),
        cmocka_unit_test(each_limit_can_be_reached_and_not_passed),
        cmocka_unit_test(what_a_window_has_read_can_be_used_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
