//! The one writer. It takes every job that is waiting, and pays for one durable commit between them.

use std::{
    fs::{self, File, TryLockError},
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
};

use grid_core::{Refusal, Settings, Slug};
use grid_system::locked;

use crate::{
    Layout, Projects, Queued, Reader, Txn,
    late_saves::{self, Replaced},
    schema, syncer,
    txn::Afterwards,
};

/// Bounds how long the first job of a group waits for the last.
const MOST_JOBS_PER_COMMIT: usize = 256;

type Reply = Box<dyn FnOnce(Option<Refusal>) + Send>;
/// Does its work, unless the group has already failed. Returns its own failure, and how to answer after the commit.
type Job = Box<dyn FnOnce(Result<&mut Txn, Refusal>) -> (Option<Refusal>, Reply) + Send>;

/// What a commit changed. The listener hears of it before any job is answered.
pub struct Committed {
    pub cards: Vec<Slug>,
    pub effects: Vec<Queued>,
    /// The standing agents that have a new delivery.
    pub woken: Vec<i64>,
}

#[derive(Clone)]
pub(crate) struct Jobs(mpsc::Sender<Option<Job>>);

impl Jobs {
    pub fn send<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Txn) -> Result<T, Refusal> + Send + 'static,
        reply: impl FnOnce(Result<T, Refusal>) + Send + 'static,
    ) {
        let job: Job = Box::new(move |txn| {
            let answer = catch_unwind(AssertUnwindSafe(|| work(txn?))).unwrap_or_else(|_| {
                Err(Refusal::failure("Grid hit a fault of its own, and stored nothing", "report it, with grid logs"))
            });
            (answer.as_ref().err().cloned(), Box::new(move |failure| reply(failure.map_or(answer, Err))))
        });
        // After `close`, the dropped reply is what tells the caller.
        let _ = self.0.send(Some(job));
    }

    pub fn finish<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Txn) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, receiver) = mpsc::channel();
        self.send(work, move |answer| drop(sender.send(answer)));
        receiver.recv().unwrap_or_else(|_| Err(Store::closed()))
    }
}

pub struct Store {
    pub layout: Layout,
    pub projects: Arc<Projects>,
    /// Where a damaged database was moved when the store opened.
    pub set_aside: Option<PathBuf>,
    jobs: Jobs,
    writer: Mutex<Option<std::thread::JoinHandle<()>>>,
    readers: Mutex<Vec<Reader>>,
    lock: File,
}

impl Store {
    /// Opens a workspace, which no other process may then open.
    pub fn open(
        layout: Layout,
        defaults: Settings,
        listener: impl Fn(Committed) + Send + 'static,
    ) -> Result<Self, Refusal> {
        let lock = lock(&layout)?;
        let projects = Arc::new(Projects::load(&layout, defaults)?);
        let (db, set_aside) = schema::open(&layout.database())?;
        let (sender, receiver) = mpsc::channel();
        let jobs = Jobs(sender);
        let writer = Writer {
            read: Reader { db, layout: layout.clone() },
            projects: projects.clone(),
            unsynced: syncer::start(layout.clone(), jobs.clone()),
            replaced: late_saves::start(jobs.clone()),
            jobs: jobs.clone(),
        };
        let writer = Mutex::new(Some(std::thread::spawn(move || writer.run(&receiver, listener))));
        Ok(Self { layout, projects, set_aside, jobs, writer, readers: Mutex::default(), lock })
    }

    /// Runs `work` in the writer, and calls `reply` once its result is durable. An error undoes that job alone.
    pub fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Txn) -> Result<T, Refusal> + Send + 'static,
        reply: impl FnOnce(Result<T, Refusal>) + Send + 'static,
    ) {
        self.jobs.send(work, reply);
    }

    pub fn write_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Txn) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        self.jobs.finish(work)
    }

    pub fn closed() -> Refusal {
        Refusal::failure("the daemon is stopping, and stored nothing", "grid start, then try again")
    }

    /// Reads what had been committed at one moment, without waiting for the writer.
    pub fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T, Refusal>) -> Result<T, Refusal> {
        let pool = || locked(&self.readers);
        let pooled = pool().pop();
        let reader = pooled.map_or_else(|| Reader::open(&self.layout), Ok)?;
        reader.execute("BEGIN", [])?;
        let answer = read(&reader);
        if reader.execute("ROLLBACK", []).is_ok() {
            pool().push(reader);
        }
        answer
    }

    /// Finishes the jobs that are waiting, closes the database, and lets another process open the workspace.
    pub fn close(&self) {
        locked(&self.readers).clear();
        let _ = self.jobs.0.send(None);
        let writer = locked(&self.writer).take();
        let _ = writer.map(std::thread::JoinHandle::join);
        let _ = self.lock.unlock();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

pub(crate) fn lock(layout: &Layout) -> Result<File, Refusal> {
    let path = layout.lock();
    let file = fs::create_dir_all(layout.cards()).and_then(|()| File::create(&path));
    let file = file.map_err(|error| Refusal::file(&layout.root, error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Refusal::failure(
            format!("another daemon is using the workspace {}", layout.root.display()),
            "stop that one (grid doctor lists them), or set GRID_WORKSPACE to another folder",
        )),
        Err(TryLockError::Error(error)) => Err(Refusal::file(&path, error)),
    }
}

struct Writer {
    read: Reader,
    projects: Arc<Projects>,
    unsynced: mpsc::Sender<Slug>,
    replaced: mpsc::SyncSender<Replaced>,
    jobs: Jobs,
}

impl Writer {
    fn run(self, receiver: &mpsc::Receiver<Option<Job>>, listener: impl Fn(Committed)) {
        let mut is_open = true;
        while is_open {
            let waiting = receiver.recv().into_iter().chain(receiver.try_iter()).take(MOST_JOBS_PER_COMMIT);
            let group = waiting.map_while(|job| {
                is_open = job.is_some();
                job
            });
            let (mut replies, mut afterwards) = (Vec::new(), Afterwards::default());
            let mut group = Vec::from_iter(group).into_iter();
            let failure = self.commit(&mut group, &mut replies, &mut afterwards).err();
            if let Some(failure) = &failure {
                let _ = self.read.execute("ROLLBACK", []);
                replies.extend(group.map(|job| job(Err(failure.clone())).1));
                // Its staged files go before anyone is told, and so free their space.
                drop(afterwards);
            } else {
                listener(self.follow_through(afterwards));
            }
            replies.into_iter().for_each(|reply| reply(failure.clone()));
        }
    }

    fn commit(
        &self,
        group: impl Iterator<Item = Job>,
        replies: &mut Vec<Reply>,
        afterwards: &mut Afterwards,
    ) -> Result<(), Refusal> {
        let sql = |statement| self.read.execute(statement, []).map(drop);
        sql("BEGIN IMMEDIATE")?;
        for job in group {
            sql("SAVEPOINT job")?;
            let mut txn =
                Txn { read: &self.read, projects: &self.projects, earlier: afterwards, own: Default::default() };
            let (failure, reply) = job(Ok(&mut txn));
            replies.push(reply);
            if let Some(cause) = failure {
                // After some errors, a full disk among them, SQLite has already undone the whole group.
                sql("ROLLBACK TO job").map_err(|_| cause)?;
            } else {
                let own = txn.own;
                afterwards.absorb(own);
            }
            sql("RELEASE job")?;
        }
        sql("COMMIT")
    }

    fn follow_through(&self, afterwards: Afterwards) -> Committed {
        let Afterwards { files, mut unsynced, removed, effects, changed, woken } = afterwards;
        for (slug, staged) in files {
            let path = self.read.layout.card(&slug);
            match staged.place(|old| drop(self.replaced.try_send(Replaced::new(slug.clone(), old)))) {
                Ok(true) => unsynced.push(slug),
                Ok(false) => self.jobs.send(move |txn| txn.notice(&path), drop),
                Err(error) => tracing::error!("{slug} is stored, but {} was not written: {error}", path.display()),
            }
        }
        for slug in removed {
            let (layout, kept) = (&self.read.layout, self.read.layout.removed(&slug));
            let _ = fs::create_dir_all(kept.with_file_name("")).and_then(|()| fs::rename(layout.card(&slug), kept));
        }
        for slug in unsynced {
            let _ = self.unsynced.send(slug);
        }
        Committed { cards: changed, effects, woken }
    }
}
