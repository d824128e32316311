// The weapons, and what a fighter carries. Times are milliseconds of the fighter's own time, which runs slower while
// another fighter uses a Pulse (an item that slows down everyone but its user).

export type WeaponName = "pistol" | "machineGun" | "launcher";
export type Supply = Exclude<WeaponName, "pistol"> | "health" | "glasses" | "pulse";

interface Weapon {
  readonly label: string;
  readonly damage: number;
  readonly clip: number;
  /** The most rounds that a fighter can carry outside the clip. */
  readonly spare: number;
  readonly intervalMs: number;
  readonly reloadMs: number;
  /** Whether the weapon goes on firing while the trigger is held. */
  readonly isAutomatic: boolean;
}

export const WEAPONS: Readonly<Record<WeaponName, Weapon>> = {
  pistol: {
    label: "pistol",
    damage: 20,
    clip: 12,
    spare: Infinity,
    intervalMs: 200,
    reloadMs: 1000,
    isAutomatic: false,
  },
  machineGun: {
    label: "machine gun",
    damage: 11,
    clip: 40,
    spare: 160,
    intervalMs: 100,
    reloadMs: 1800,
    isAutomatic: true,
  },
  launcher: { label: "rockets", damage: 100, clip: 4, spare: 8, intervalMs: 1200, reloadMs: 2200, isAutomatic: false },
};
export const WEAPON_NAMES = Object.keys(WEAPONS) as WeaponName[];
export const FULL_HEALTH = 100;
/** The health that one supply restores. */
const MEDICINE = 50;
/** How long a change of weapon takes. */
const DRAW_MS = 300;

/** A fighter's health, weapons and items. A fighter gets a new kit with each life. */
export class Kit {
  health = FULL_HEALTH;
  held: WeaponName = "pistol";
  readonly ammunition = new Map<WeaponName, { clip: number; spare: number }>();
  glasses: "none" | "off" | "on" = "none";
  hasPulse = false;
  isReloading = false;
  /** The time until the current shot, reload or change of weapon is over. */
  private busyMs = 0;

  constructor() {
    this.ammunition.set("pistol", { clip: WEAPONS.pistol.clip, spare: WEAPONS.pistol.spare });
  }

  get rounds(): { clip: number; spare: number } {
    return this.ammunition.get(this.held) as { clip: number; spare: number };
  }

  /** Lets time pass. An empty clip is reloaded, and with no rounds left the fighter changes to the pistol. */
  pass(milliseconds: number): void {
    this.busyMs = Math.max(0, this.busyMs - milliseconds);
    if (this.busyMs > 0) return;
    const { rounds } = this;
    if (this.isReloading) {
      const loaded = Math.min(rounds.spare, WEAPONS[this.held].clip - rounds.clip);
      rounds.clip += loaded;
      rounds.spare -= loaded;
      this.isReloading = false;
    } else if (rounds.clip === 0) {
      const hasStarted = this.reload();
      if (!hasStarted) this.choose("pistol");
    }
  }

  /** Uses up a round. Returns false if the weapon is busy or empty. */
  fire(): boolean {
    if (this.busyMs > 0 || this.rounds.clip === 0) return false;
    this.rounds.clip--;
    this.busyMs = WEAPONS[this.held].intervalMs;
    return true;
  }

  /** Starts to reload. Returns false if that is already under way, not needed or not possible. */
  reload(): boolean {
    const { clip, reloadMs } = WEAPONS[this.held];
    if (this.isReloading || this.rounds.clip === clip || this.rounds.spare === 0) return false;
    this.isReloading = true;
    this.busyMs = reloadMs;
    return true;
  }

  choose(weapon: WeaponName | undefined): void {
    const rounds = weapon && this.ammunition.get(weapon);
    if (weapon === undefined || weapon === this.held || !rounds || rounds.clip + rounds.spare === 0) return;
    // Changing weapons cancels a reload, but does not shorten the wait after a shot.
    this.busyMs = Math.max(DRAW_MS, this.isReloading ? 0 : this.busyMs);
    this.held = weapon;
    this.isReloading = false;
  }

  toggleGlasses(): void {
    if (this.glasses !== "none") this.glasses = this.glasses === "on" ? "off" : "on";
  }

  /** Picks up a supply. Returns false if the fighter has no use for the supply, which then stays where it lies. */
  take(supply: Supply): boolean {
    if (supply === "health") {
      if (this.health === FULL_HEALTH) return false;
      this.health = Math.min(FULL_HEALTH, this.health + MEDICINE);
    } else if (supply === "glasses") {
      if (this.glasses !== "none") return false;
      this.glasses = "off";
    } else if (supply === "pulse") {
      if (this.hasPulse) return false;
      this.hasPulse = true;
    } else return this.takeWeapon(supply);
    return true;
  }

  private takeWeapon(weapon: WeaponName): boolean {
    const { clip, spare } = WEAPONS[weapon];
    const rounds = this.ammunition.get(weapon);
    if (rounds?.spare === spare) return false;
    if (rounds !== undefined) rounds.spare = Math.min(spare, rounds.spare + 2 * clip);
    else {
      this.ammunition.set(weapon, { clip, spare: clip });
      if (this.held === "pistol") this.choose(weapon);
    }
    return true;
  }
}
