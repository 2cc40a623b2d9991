"""The main window: lays out the panels, and takes drops and the request to close."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QSplitter, QStackedWidget, QTabWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.banner import Banner
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import column, frame, heading, named
from neural_enlarge.gui.common.words import APP_NAME, tr
from neural_enlarge.gui.comparison.tab import ComparisonTab
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.preview.pane import PreviewPane
from neural_enlarge.gui.queue.adding import PictureAdder, can_take
from neural_enlarge.gui.queue.invitation import invitation
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.queue.panel import QueuePanel
from neural_enlarge.gui.run import questions
from neural_enlarge.gui.run.bar import RunBar
from neural_enlarge.gui.run.plan_summary import PlanSummary
from neural_enlarge.gui.run.runner import QueueRunner
from neural_enlarge.gui.settings.devices import DeviceList
from neural_enlarge.gui.settings.panel import SettingsPanel
from neural_enlarge.gui.settings.scope import ScopeBar

LOW_LINES = 48  # of text: a window with room for fewer is low


class Window(QMainWindow):
    closing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle(APP_NAME)
        self.setWindowIcon(theme.app_icon())
        self.commands = Actions(self)
        self.engine, self.queue = EngineThread(self), Queue(self)
        self.library, self.devices = Library(self), DeviceList(self)
        self.adder, self.runner = PictureAdder(self.queue), QueueRunner(self.queue)
        self.banner = Banner()
        self.queue_panel = QueuePanel(self.queue, self.commands)
        self.pane = PreviewPane(self.engine, self.library, self.commands)
        self.panel = SettingsPanel(self.library, self.devices)
        self.scope = ScopeBar(self.queue, self.queue_panel.view, self.panel, self.commands)
        self.summary = PlanSummary(self.engine)
        self.run_bar = RunBar(self.commands)
        self.comparison = ComparisonTab(self.engine, self.pane.preview)
        self._lay_out()
        self.queue.edited.connect(self._show_queue_or_invitation)
        self._show_queue_or_invitation()
        self.setAcceptDrops(True)
        for field in self.findChildren(QLineEdit):
            field.setAcceptDrops(False)  # or a dropped file would become text
        self._may_close = False

    def _lay_out(self) -> None:
        self._middle = QStackedWidget()
        self._middle.addWidget(invitation(self.commands))
        self._middle.addWidget(self.pane)
        summary = column(self.panel.changed_options, self.summary, spacing=6)
        summary.setContentsMargins(14, 8, 14, 10)
        footer = frame(summary, "footer")
        right = frame(column(self.scope, self.panel, footer, spacing=0))
        right.setMinimumWidth(19 * self.fontMetrics().height())
        splitter = self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        for part in (self.queue_panel, self._middle, right):
            splitter.addWidget(part)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([300, 690, 290])
        page = column(self.banner, splitter, self.run_bar, spacing=0)
        page.setStretchFactor(splitter, 1)
        self.tabs = named(QTabWidget(), tr("Pages"))
        self.tabs.addTab(frame(page), tr("Enlarge"))
        self.tabs.addTab(self.comparison, tr("Speed"))
        self.setCentralWidget(self.tabs)
        self._drop_cover = heading(tr("Drop to add"), 1.9)
        self._drop_cover.setObjectName("dropCover")
        self._drop_cover.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._drop_cover.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._drop_cover.setParent(self)
        self._drop_cover.hide()
        room = self.screen().availableSize() - QSize(0, 40)  # less a title bar
        self.resize(room.boundedTo(QSize(1280, 800)))

    def _show_queue_or_invitation(self) -> None:
        self._middle.setCurrentIndex(1 if self.queue.by_path else 0)
        self.queue_panel.setVisible(bool(self.queue.by_path))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.summary.set_compact(self.height() < LOW_LINES * self.fontMetrics().height())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # A result on its way out is not for us. Copying keeps a file manager from deleting.
        if event.source() is None and can_take(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            top = self.tabs.tabBar().height() + 4
            self._drop_cover.setGeometry(self.tabs.geometry().adjusted(4, top, -4, -4))
            self._drop_cover.raise_()
            self._drop_cover.show()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._drop_cover.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._drop_cover.hide()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.adder.add_data(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.runner.run and not self._may_close:
            event.ignore()
            questions.about_closing(self, self.close_without_asking)
            return
        self.runner.abandon()
        self.closing.emit()
        for background in self.findChildren(Background):
            background.close()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def wait_for_threads(self) -> None:
        """After closing, and before the objects that the threads use are destroyed."""
        for background in self.findChildren(Background):
            background.join()
