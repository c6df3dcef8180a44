package io.jrxe.internal.cm;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.mad.Message.Ids;
import io.jrxe.internal.work.Scheduler.Timer;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** One conversation with a peer's CM: what a {@link Connection} and a {@link Lookup} have in common. */
public abstract sealed class Session permits Connection, Lookup {
    /** Long enough to meet the first two copies of a message whose answer was lost. */
    static final long TIMEWAIT_NS = SECONDS.toNanos(1);

    /** The states of the specification, without those for MRA, which change only a timer. */
    public enum State {
        REQ_SENT,
        REQ_RCVD,
        REP_SENT,
        REP_RCVD,
        ESTABLISHED,
        DREQ_SENT,
        DREQ_RCVD,
        TIMEWAIT,
        IDLE
    }

    final Agent agent;
    final InetSocketAddress peer;
    Ids ids;
    Observer observer;

    private State state = State.IDLE;
    private @Nullable Question question;
    private @Nullable Timer timer;
    /** The REJ or SIDR_REP that ended the session, for a peer that did not get it. */
    private @Nullable Message lastWord;

    Session(Agent agent, InetSocketAddress peer, Ids ids, Observer observer) {
        this.agent = agent;
        this.peer = peer;
        this.ids = ids;
        this.observer = observer;
    }

    public final State state() {
        return state;
    }

    /** The peer's IP address and UDP port. */
    public final InetSocketAddress peer() {
        return peer;
    }

    /** Refuses the request or reply that waits for an answer. */
    public abstract void reject(Bytes privateData);

    /** Tells the peer whatever it needs to let go. The observer hears no more. */
    public abstract void abandon();

    /** Handles a message that names this session and comes from its peer, and returns false if it had no use for it. */
    abstract boolean receive(Message message);

    /** Handles a copy of the request that made this session. */
    void requestRepeated() {
        repeatLastWord();
        if (state == State.REQ_RCVD) {
            keepRequest();
        }
    }

    void timewaitEnded() {}

    final void enter(State next) {
        if (question != null) {
            question.cancel();
            question = null;
        }
        stopTimer();
        State previous = state;
        state = next;
        if (next == State.TIMEWAIT) {
            timer = agent.world.schedule(TIMEWAIT_NS, this::expire);
        } else if (next == State.REQ_RCVD) {
            keepRequest();
        }
        agent.moved(this, previous);
    }

    /** Ends the session now, without a word to the peer. */
    final void expire() {
        enter(State.IDLE);
        timewaitEnded();
    }

    final void require(State wanted) {
        if (state != wanted) {
            throw new IllegalStateException("the connection is in " + state + ", not " + wanted);
        }
    }

    final Question ask(State waiting, Message message, long timeoutNs, Runnable onExpiry) {
        enter(waiting);
        question = new Question(agent, peer, message, timeoutNs, onExpiry);
        return question;
    }

    final Question question() {
        if (question == null) {
            throw new IllegalStateException("no answer is awaited in " + state);
        }
        return question;
    }

    final void send(Message message) {
        agent.world.send(peer, message);
    }

    final void finishWith(Message message) {
        lastWord = message;
        send(message);
        enter(State.TIMEWAIT);
    }

    final void repeatLastWord() {
        agent.world.count(CmCounter.DUPLICATE);
        if (lastWord != null) {
            send(lastWord);
        }
    }

    final void giveUp() {
        enter(State.IDLE);
        observer.unreachable();
    }

    /** A request that nobody answers is kept only while its peer keeps asking, which after an MRA it does rarely. */
    private void keepRequest() {
        stopTimer();
        timer = agent.world.schedule(2 * agent.limits.responseTimeoutNs(), this::giveUp);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
