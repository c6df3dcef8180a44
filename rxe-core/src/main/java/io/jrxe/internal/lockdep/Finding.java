package io.jrxe.internal.lockdep;

import io.jrxe.lockdep.LockReport.Kind;
import java.util.List;

/** The contents of a {@code LockReport}. */
public record Finding(Kind kind, List<String> lockClasses, String summary, String evidence) {
    /** Prints a thread's stack under a heading, without the validator's own frames. */
    static String stackOf(String heading, Thread thread) {
        StringBuilder text = new StringBuilder(heading + ", on thread \"" + thread.getName() + "\"\n");
        for (StackTraceElement frame : thread.getStackTrace()) {
            boolean noise = frame.getClassName().startsWith(Finding.class.getPackageName())
                    || frame.getMethodName().equals("getStackTrace");
            if (!noise) {
                text.append("\tat ").append(frame).append('\n');
            }
        }
        return text.toString();
    }

    @Override
    public String toString() {
        return kind + ": " + summary + "\n" + evidence;
    }
}
