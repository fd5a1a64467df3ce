"""What anyone may open: the paste box, the knowledge base and the API."""

from aiohttp import web

from bot.desk.desk import Desk
from handlers.web.api import Api
from handlers.web.ask import AskPage
from handlers.web.counter import Counter
from handlers.web.kb import KnowledgePages
from handlers.web.pages import Pages


def routes(desk: Desk) -> list[web.RouteDef]:
    pages, counter = Pages(desk), Counter(desk)
    knowledge = KnowledgePages(desk, pages, counter)
    parts = (pages, AskPage(desk, pages, counter, knowledge), knowledge, Api(desk, counter))
    return [route for part in parts for route in part.routes()]
