package io.jrxe.tools.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A script for a requester and a responder, on a fresh pair of QPs.
 *
 * @param settings words for {@code begin} and {@code connect} that override the defaults
 * @param outcome what Linux must note against itself, which shows that the script does what its name says
 */
record Scenario(String name, String settings, String outcome, Scenario.Script script, List<Quirk> quirks) {
    static final int MTU = 1024;

    // The first word of a name wins. PSNs wrap within most scripts.
    private static final String DEFAULTS = " type=RC access=write,read,atomic mtu=" + MTU
            + " psn=0xfffffe depth=4 timeout=17 retry=7 rnr=7 hops=64 class=0";

    /** Where Linux notes what the pattern {@code linux} matches, jrxe in the given role leads to {@code jrxe}. Its name is in the docs. */
    record Quirk(String name, boolean ofRequester, String linux, String jrxe) {}

    interface Script {
        void play(ScenarioEnd requester, ScenarioEnd responder);
    }

    static Stream<Scenario> all() {
        return Stream.concat(Operations.all().stream(), Faults.all().stream());
    }

    static Scenario of(String name, String settings, String outcome, Script script) {
        return new Scenario(name, settings, outcome, script, List.of());
    }

    Scenario responderQuirk(String quirk, String linux, String jrxe) {
        return with(new Quirk(quirk, false, linux, jrxe));
    }

    Scenario requesterQuirk(String quirk, String linux, String jrxe) {
        return with(new Quirk(quirk, true, linux, jrxe));
    }

    /** Returns what happened, a fact a line. */
    String run(Agent requesterAgent, Agent responderAgent) {
        List<String> transcript = new ArrayList<>();
        ScenarioEnd requester = new ScenarioEnd("requester", requesterAgent, settings + DEFAULTS, transcript);
        ScenarioEnd responder = new ScenarioEnd("responder", responderAgent, settings + DEFAULTS, transcript);
        requester.connect(responder, settings + DEFAULTS);
        responder.connect(requester, settings + DEFAULTS);
        try {
            script.play(requester, responder);
        } catch (ScenarioEnd.Refused refusal) {
            return refusal.getMessage();
        }
        requester.finish();
        responder.finish();
        return String.join("\n", transcript);
    }

    /** Turns Linux's transcript into the one that is due with jrxe in one of the roles. */
    String withoutQuirks(String transcript, boolean asRequester) {
        for (Quirk quirk : quirks) {
            if (quirk.ofRequester() == asRequester) {
                assertThat(transcript).as("the quirk: %s", quirk.name()).containsPattern(quirk.linux());
                transcript = transcript.replaceAll(quirk.linux(), quirk.jrxe());
            }
        }
        return transcript;
    }

    private Scenario with(Quirk quirk) {
        List<Quirk> more = Stream.concat(quirks.stream(), Stream.of(quirk)).toList();
        return new Scenario(name, settings, outcome, script, more);
    }
}
