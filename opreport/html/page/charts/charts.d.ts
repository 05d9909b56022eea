// SPDX-License-Identifier: GPL-2.0-or-later
// What the flame graph and the timeline are made of.

/** What flame_view.js asks of a tree. */
interface Drawable<T> {
	/** Its width, which is at least the sum of its children's. */
	events: number;
	parent: T | null;
	children: T[];
}

interface FlameStyle<T> {
	/** The room is in characters. */
	label(frame: T, room: number): string;
	/** Colours it, by a class or a property such as --hue. */
	paint(frame: T, node: HTMLElement): void;
	/** The lines of its tooltip. */
	describe(frame: T): string[];
	/** Asked for by a click or a key. The answer is a call of show(). */
	zoom(frame: T): void;
	/** Asked for by Space. */
	choose?(frame: T): void;
}

/** A row of the timeline. */
interface Track {
	node: HTMLElement;
	/** The lines of its tooltip, at one of timeSteps. */
	describe(step: number): string[];
	/** What a click or Enter does. */
	choose?(): void;
}
