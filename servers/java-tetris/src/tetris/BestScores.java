package tetris;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The best score of each name, highest first. Of two that are equal, the older stays ahead. */
record BestScores(List<Entry> entries) {
    static final int PLACES = 8;
    static final BestScores NONE = new BestScores(List.of());

    record Entry(String name, long score) {
    }

    BestScores with(String name, long score) {
        if (score == 0 || entries.stream().anyMatch(entry -> entry.name().equals(name) && entry.score() >= score)) {
            return this;
        }
        Stream<Entry> others = entries.stream().filter(entry -> !entry.name().equals(name));
        return new BestScores(Stream.concat(others, Stream.of(new Entry(name, score)))
                .sorted(Comparator.comparingLong(Entry::score).reversed())
                .limit(PLACES)
                .toList());
    }
}
