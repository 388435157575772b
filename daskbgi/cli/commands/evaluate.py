"""``daskbgi evaluate``"""

import click

from daskbgi.cli import options

_LINES = """\
AGE      {age:.3f} levels
EPs      {eps}
pEPs     {peps:.3%}
CEPs     {ceps}
pCEPs    {pceps:.3%}
AUC      {auc:.3%}
PSNR     {psnr:.2f} dB
MS-SSIM  {ms_ssim:.4f}
CQM      {cqm:.2f} dB
Remnants {remnants:.3%}"""


@click.command(
    epilog=options.examples(
        "daskbgi evaluate background.png truth.png",
        "daskbgi evaluate background.png sunny.png cloudy.png --json",
    )
)
@click.argument("result", type=click.Path())
@click.argument("truths", metavar="TRUTH...", nargs=-1, required=True, type=click.Path())
@options.as_json
def command(result: str, truths: tuple[str, ...], as_json: bool) -> None:
    """Score a background against the true one.

    Of several truths, the one with the lowest mean error supplies every figure. In JSON, peps,
    pceps, auc and remnants are shares from 0 to 1. A picture is clean if remnants cover under
    0.05% of it.
    """
    from daskbgi.metrics import evaluate

    scores = evaluate(result, *truths)
    if as_json:
        options.print_json(scores)
    else:
        click.echo(_LINES.format(**scores))
