"""The runtime: agents, the models behind them, and the sessions they leave."""
