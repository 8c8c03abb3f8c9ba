"""`ponder export`: a session, to standard output or a file."""

import sys
from argparse import Namespace
from contextlib import closing

from ponder.agents.config.key_sources import note_keys_of
from ponder.agents.config.kinds import BUILT_IN_KINDS
from ponder.agents.config.load import load_as_chosen
from ponder.agents.errors import BadInput
from ponder.agents.formats.export import OWN_FORMATS, Export, formats_of, save
from ponder.agents.store.database import Store
from ponder.agents.text.clean import well_formed
from ponder.cli.output import say


def run(options: Namespace) -> int:
    if str(options.output) == "-":
        options.output = None
    if options.style != "trl" and options.format not in ("sft", "dpo", "tree"):
        raise BadInput("--style goes with --format sft or dpo.")
    if not 0 <= options.contrastive_threshold < 1:
        raise BadInput("--contrastive-threshold runs from 0 to below 1.")
    if options.output is None and options.format == "png" and sys.stdout.isatty():
        raise BadInput("A PNG cannot be shown here. Name a file with -o.")
    if options.output is not None and options.output.is_file() and not options.force:
        raise BadInput(f"{options.output} exists. Choose another name, or add --force.")

    note_keys_of(options.config)
    flags = {"style": options.style, "contrast": options.contrastive_threshold}
    export, kinds = Export(options.format, options.turn, flags), BUILT_IN_KINDS
    if options.format not in (*OWN_FORMATS, *formats_of(kinds)):  # It may be a plugin's.
        kinds = load_as_chosen(options.config, None).team.kinds
    with closing(Store(kinds=kinds)) as store:
        data = export.of(store, store.session(well_formed(options.id)))
    if not data:
        say("The tree has no graded thoughts that make a record.")
    if options.output is None:
        sys.stdout.buffer.write(data)
    else:
        save(options.output, data)
    return 0
