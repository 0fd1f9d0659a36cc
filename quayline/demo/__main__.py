import signal

import click

from quayline.demo import serve


@click.command(help="Serve generated data for every pipeline, and print the settings that point at it.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=0, help="Default: any free port.")
def main(host: str, port: int) -> None:
    stop = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, stop)
    with serve(host, port) as settings:
        click.echo("\n".join(f"{variable}={value}" for variable, value in settings.items()))
        signal.sigwait(stop)


main()
