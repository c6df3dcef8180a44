package io.jrxe.bench.compare;

import io.jrxe.bench.run.Sample;
import java.util.List;
import java.util.Locale;

/** Results as an SVG picture: a panel for each figure, a bar from zero for each median, a line for its range. */
final class Chart {
    private static final int COLUMNS = 2;
    private static final int MARGIN = 20;
    private static final int PANEL_WIDTH = 440;
    private static final int LABEL_WIDTH = 115;
    private static final int BAR_SPACE = 255;
    private static final int TITLE_HEIGHT = 30;
    private static final int ROW_HEIGHT = 21;
    private static final int BAR_HEIGHT = 15;

    private final StringBuilder body = new StringBuilder();

    private Chart() {}

    static String draw(List<Result> results) {
        Chart chart = new Chart();
        int top = MARGIN;
        for (int first = 0; first < results.size(); first += COLUMNS) {
            int bottom = top;
            for (int i = first; i < Math.min(first + COLUMNS, results.size()); i++) {
                bottom = Math.max(bottom, chart.panel(results.get(i), MARGIN + (i - first) * PANEL_WIDTH, top));
            }
            top = bottom + MARGIN;
        }
        chart.add(
                "<text x='%d' y='%d' fill='#57606a' font-size='11'>Bars are medians and lines are ranges. %s</text>",
                MARGIN, top, Result.FOOTNOTE);
        return String.format(Locale.ROOT, """
                <svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %1$d %2$d' width='%1$d' height='%2$d' \
                font-family='sans-serif' font-size='12' fill='#1f2328'>
                <title>jrxe beside other transports, on loopback</title>
                <rect width='100%%' height='100%%' fill='#ffffff'/>
                %3$s</svg>
                """, 2 * MARGIN + COLUMNS * PANEL_WIDTH, top + MARGIN, chart.body);
    }

    /** Returns where the panel ends. */
    private int panel(Result result, int left, int top) {
        add(
                "<text x='%d' y='%d'><tspan font-weight='bold'>%s</tspan> (%s is better)</text>",
                left, top + BAR_HEIGHT, result.title(), result.metric().isLatency() ? "less" : "more");
        double largest = result.samples().values().stream()
                .mapToDouble(Sample::max)
                .filter(Double::isFinite)
                .max()
                .orElse(1);
        int y = top + TITLE_HEIGHT;
        for (var entry : result.samples().entrySet()) {
            bar(entry.getKey(), entry.getValue(), left + LABEL_WIDTH, y, BAR_SPACE / largest);
            y += ROW_HEIGHT;
        }
        return y;
    }

    private void bar(Contender contender, Sample sample, int zero, int y, double scale) {
        int baseline = y + BAR_HEIGHT - 3;
        add("<text x='%d' y='%d' text-anchor='end'>%s</text>", zero - 8, baseline, Result.label(contender));
        double end = zero;
        if (!Double.isNaN(sample.median())) {
            String colour = switch (contender) {
                case JRXE -> "#2f81f7";
                case FLOOR -> "#d8dee4";
                default -> "#9aa4af";
            };
            end += sample.max() * scale;
            add(
                    "<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s'/>",
                    zero, y, sample.median() * scale, BAR_HEIGHT, colour);
            add("<path d='M%.1f %.1fH%.1f' stroke='#1f2328'/>", zero + sample.min() * scale, y + BAR_HEIGHT / 2.0, end);
        }
        add("<text x='%.1f' y='%d'>%s</text>", end + 6, baseline, Sample.format(sample.median()));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String element, Object... values) {
        body.append(String.format(Locale.ROOT, element, values)).append('\n');
    }
}
