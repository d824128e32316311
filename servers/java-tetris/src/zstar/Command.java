package zstar;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The catalogue: each core message's name, binary code (0 for none), signature, required items and sender. */
public enum Command {
    HELLO("hello", 1, "s[*s", 0, Sender.CLIENT),
    OLLEH("olleh", 2, "s[*s", 0, Sender.BOTH),
    BYE("bye", 3, "s", 0, Sender.BOTH),
    ERROR("error", 4, "ss", 2, Sender.BOTH),
    PING("ping", 0, "", 0, Sender.BOTH),
    PONG("pong", 0, "", 0, Sender.BOTH),
    CHAT_MSG("chatMSG", 5, "si", 2, Sender.BOTH),
    CONTROL_DEF("controlDef", 6, "ssiiii", 6, Sender.SERVER),
    CONTROL("control", 7, "ii", 2, Sender.CLIENT),
    OBJECT("object", 8, "ii[3f", 3, Sender.SERVER),
    OBJECT_DEF("objectDef", 9, "si", 2, Sender.SERVER),
    MESH_VRML("meshVRML", 10, "si", 2, Sender.SERVER),
    MESH_AC3D("meshAC3D", 11, "si", 2, Sender.SERVER),
    TEXTURE_SET("textureSet", 12, "si", 2, Sender.SERVER),
    PRIMARY("primary", 13, "s", 1, Sender.SERVER),
    CONTACT("contact", 14, "s", 1, Sender.SERVER),
    LOAD_SCRIPT("loadScript", 15, "s", 1, Sender.SERVER),
    OBJECT_MOVE("objectMove", 16, "ii[3ffi", 4, Sender.SERVER),
    OBJECT_LAUNCH("objectLaunch", 17, "ii[3f[3f[3ff", 6, Sender.SERVER),
    OBJECT_ROTATION("objectRotation", 18, "i[3f", 2, Sender.SERVER),
    OBJECT_TURN("objectTurn", 19, "i[3ffi", 3, Sender.SERVER),
    OBJECT_SCALE("objectScale", 20, "i[3ffi", 2, Sender.SERVER),
    OBJECT_COLOR("objectColor", 21, "i[4ffi", 2, Sender.SERVER),
    OBJECT_MATERIAL("objectMaterial", 22, "iif", 2, Sender.SERVER),
    OBJECT_PARENT("objectParent", 23, "ii", 2, Sender.SERVER),
    OBJECT_REMOVE("objectRemove", 24, "i", 1, Sender.SERVER),
    MESH_SHAPE("meshShape", 25, "is[3f", 2, Sender.SERVER),
    MESH_TEXT("meshText", 26, "isff", 2, Sender.SERVER),
    MESH_INLINE("meshInline", 27, "i[*f[*i[*f[*f", 2, Sender.SERVER),
    LOAD_3DS("load3DS", 28, "s", 1, Sender.SERVER),
    MESH_REMOVE("meshRemove", 29, "i", 1, Sender.SERVER),
    TEXTURE_REMOVE("textureRemove", 30, "i", 1, Sender.SERVER),
    CAMERA("camera", 31, "[3f[3fffi", 1, Sender.SERVER),
    CAMERA_PARENT("cameraParent", 32, "i", 1, Sender.SERVER),
    LIGHT("light", 33, "is[3ff[3ff", 3, Sender.SERVER),
    LIGHT_REMOVE("lightRemove", 34, "i", 1, Sender.SERVER),
    FOG("fog", 35, "[3fff", 3, Sender.SERVER),
    SKY("sky", 36, "[3f", 1, Sender.SERVER),
    HUD_TEXT("hudText", 37, "is[2ff[4f", 2, Sender.SERVER),
    HUD_BOX("hudBox", 38, "i[2f[2f[4f", 4, Sender.SERVER),
    HUD_REMOVE("hudRemove", 39, "i", 1, Sender.SERVER),
    SOUND_DEF("soundDef", 40, "is", 2, Sender.SERVER),
    SOUND_TONE("soundTone", 41, "isfff", 5, Sender.SERVER),
    SOUND_PLAY("soundPlay", 42, "if", 1, Sender.SERVER),
    SOUND_AT("soundAt", 43, "i[3ff", 2, Sender.SERVER),
    SOUND_REMOVE("soundRemove", 44, "i", 1, Sender.SERVER),
    CONTROL_REMOVE("controlRemove", 45, "i", 1, Sender.SERVER),
    CHANNEL_JOIN("channelJoin", 46, "is", 1, Sender.SERVER),
    CHANNEL_LEAVE("channelLeave", 47, "i", 1, Sender.SERVER),
    TCLCMD("tclcmd", 48, "s", 1, Sender.SERVER),
    LOAD_JAR("loadJar", 49, "s", 1, Sender.SERVER),
    STATE_RESET("stateReset", 50, "", 0, Sender.SERVER),
    STATE_NEW("stateNew", 51, "[*is", 2, Sender.SERVER),
    STATE_FIELDS("stateFields", 52, "[*i[*ss[*i[*f[*d[*s", 3, Sender.SERVER),
    STATE_STEPS("stateSteps", 53, "[*i[*sd[*i", 4, Sender.SERVER),
    STATE_ENTRIES("stateEntries", 54, "is[*i[*f[*d[*s", 2, Sender.SERVER),
    STATE_DELETE("stateDelete", 55, "is[*i[*f[*d[*s", 2, Sender.SERVER),
    STATE_SPLICE("stateSplice", 56, "iiis[*i[*f[*d[*s", 4, Sender.SERVER),
    STATE_DROP("stateDrop", 57, "[*i", 1, Sender.SERVER),
    STATE_SUM("stateSum", 58, "iii", 3, Sender.SERVER),
    STATE_END("stateEnd", 59, "d", 1, Sender.SERVER),
    STATE_RESEND("stateResend", 60, "", 0, Sender.CLIENT),
    RESUME_ACK("resumeAck", 61, "i", 1, Sender.BOTH),
    TIME_ASK("timeAsk", 62, "d", 1, Sender.CLIENT),
    TIME_NOW("timeNow", 63, "dd", 2, Sender.SERVER),
    OBJECT_TRACK("objectTrack", 64, "ii[3iii", 5, Sender.SERVER),
    WALK_BODY("walkBody", 65, "ii[3ffffffff", 2, Sender.SERVER),
    WALK_AT("walkAt", 66, "i[3f[3fi", 2, Sender.SERVER),
    WALK_FACE("walkFace", 67, "ff", 1, Sender.SERVER),
    WALK_REMOVE("walkRemove", 68, "", 0, Sender.SERVER),
    WALK_STEP("walkStep", 69, "iiiiiffi", 8, Sender.CLIENT);

    /** The code of a binary frame that spells out its name and signature. */
    static final int LITERAL = 0;

    private static final Map<String, Command> BY_NAME = Arrays.stream(values())
            .collect(Collectors.toUnmodifiableMap(Command::wireName, Function.identity()));

    private final String wireName;
    private final int code;
    private final Signature signature;
    private final int required;
    private final Sender sender;

    private enum Sender { CLIENT, SERVER, BOTH }

    Command(String wireName, int code, String signature, int required, Sender sender) {
        this.wireName = wireName;
        this.code = code;
        this.signature = Signature.parse(signature).orElseThrow();
        this.required = required;
        this.sender = sender;
    }

    /** Makes this message from a value for every item, the optional ones too, so that it has a code (BIN-6). */
    public Message with(Object... values) {
        return new Message(wireName, signature, List.of(values));
    }

    static Optional<Command> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    static Optional<Command> coded(long code) {
        return Arrays.stream(values()).filter(command -> code != LITERAL && command.code == code).findFirst();
    }

    String wireName() {
        return wireName;
    }

    int code() {
        return code;
    }

    Signature signature() {
        return signature;
    }

    boolean isGreeting() {
        return this == HELLO || this == OLLEH;
    }

    boolean clientMaySend() {
        return sender != Sender.SERVER;
    }

    /** Compares item by item and ignores extra items (CONN-14), so ping and pong accept any signature. */
    boolean accepts(Signature given) {
        int shared = Math.min(given.items().size(), signature.items().size());
        return shared >= required && given.items().subList(0, shared).equals(signature.items().subList(0, shared));
    }
}
