package tetris;

import zstar.Command;
import zstar.Message;

/** The tone of each event that has one. */
enum Sound {
    CLICK(Well.Event.TURNED, "triangle", 520, 620, 0.05f),
    THUD(Well.Event.LOCKED, "sine", 160, 60, 0.12f),
    CHIME(Well.Event.CLEARED, "square", 440, 1320, 0.3f),
    KNELL(Well.Event.ENDED, "sawtooth", 330, 40, 1.2f);

    private static final float VOLUME = 0.4f;

    private final Well.Event event;
    private final Message definition;

    Sound(Well.Event event, String wave, float fromHertz, float toHertz, float seconds) {
        this.event = event;
        this.definition = Command.SOUND_TONE.with(ordinal(), wave, fromHertz, toHertz, seconds);
    }

    Well.Event event() {
        return event;
    }

    Message definition() {
        return definition;
    }

    Message play() {
        return Command.SOUND_PLAY.with(ordinal(), VOLUME);
    }
}
