/** The names that a config declares, worked out from its literal type so that every use of one can be checked. */

import type { Exemption, Plugin, SteeringConfig } from "./config.js";
import type { Observer } from "./observers.js";
import type { Rule } from "./rules.js";

type BuiltInRuleName =
  "no-force-push" | "no-hard-reset" | "no-rm-rf-slash" | "no-long-running-commands" | "protect-steering-config";

/** The items of the list that each owner keeps under `Key`. An owner that may lack the list contributes nothing. */
type ItemsAt<Owner, Key extends string> = Owner extends { readonly [_ in Key]: readonly (infer Item)[] } ? Item : never;

type NameOf<Item> = Item extends { readonly name: infer Name extends string } ? Name : never;

type Plugins = readonly Plugin[];
type Observers = readonly Observer[];
type Rules = readonly Rule[];

type EveryObserver<P extends Plugins, O extends Observers> = O[number] | ItemsAt<P[number], "observers">;

type EveryRule<P extends Plugins, R extends Rules> = R[number] | ItemsAt<P[number], "rules">;

type RuleName<P extends Plugins, R extends Rules> = BuiltInRuleName | NameOf<EveryRule<P, R>>;

type EventName<P extends Plugins, O extends Observers, R extends Rules> = string &
  ItemsAt<EveryObserver<P, O> | EveryRule<P, R>, "writes">;

/** Rules whose `observer` and events are all declared in the same config. */
export type CheckedRules<P extends Plugins, O extends Observers, R extends Rules> = readonly Rule<
  NameOf<EveryObserver<P, O>>,
  EventName<P, O, R>
>[];

export interface DefineConfigInput<P extends Plugins, O extends Observers, R extends CheckedRules<P, O, R>>
  extends SteeringConfig {
  plugins?: P;
  observers?: O;
  rules?: R;
  exemptions?: readonly Exemption<EventName<P, O, R>, RuleName<P, R>>[];
  disabledRules?: readonly RuleName<P, R>[];
  disabledPlugins?: readonly NameOf<P[number]>[];
}

/** A target that is only known to be a string cannot be checked. */
type LiteralTarget<Item> = Item extends { readonly rule: infer Name extends string }
  ? string extends Name
    ? never
    : Name
  : never;

type Orphans<One, Known> = Exclude<LiteralTarget<ItemsAt<One, "exemptions">>, Known>;

/** Demands an impossible field, which names the fault, of each plugin that exempts a rule the config lacks. */
export type CheckedExemptions<P extends Plugins, R extends Rules> = [Orphans<P[number], RuleName<P, R>>] extends [never]
  ? unknown
  : {
      plugins?: {
        [Index in keyof P]: [Orphans<P[Index], RuleName<P, R>>] extends [never]
          ? P[Index]
          : P[Index] & { readonly exemptsARuleThatIsNotInThisConfig: Orphans<P[Index], RuleName<P, R>> };
      };
    };
